import { parseJson } from "./json";
import type { Page, ProblemDetails } from "./types";

export class ApiError extends Error {
  /** The status is 0 if no answer came. */
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** A template tag for paths, which escapes what is put into them. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Adds the parameters that are not empty. */
export function withQuery(url: string, parameters: Record<string, string | undefined>): string {
  const query = new URLSearchParams(Object.entries(parameters).filter((entry): entry is [string, string] => Boolean(entry[1])));
  return query.size === 0 ? url : `${url}${url.includes("?") ? "&" : "?"}${query.toString()}`;
}

type Method = "GET" | "POST" | "PUT" | "DELETE";

/** A body that is a string is sent as it is, and any other as JSON. */
export async function send<T = unknown>(method: Method, url: string, body?: string | object): Promise<T> {
  function unreachable(): never {
    const doubt = method === "GET" ? "" : " What you sent may have arrived, so look before you send it again.";
    throw new ApiError(0, `Stride cannot be reached. Check your connection.${doubt}`);
  }
  const response = await fetch(url, { method, body: typeof body === "object" ? JSON.stringify(body) : body }).catch(unreachable);
  const text = await response.text().catch(unreachable);
  if (response.ok) return parseJson(text || "null") as T;
  const explained = response.headers.get("Content-Type") === "application/problem+json";
  const detail = explained ? (parseJson(text) as ProblemDetails).detail : `The server answered ${response.status}.`;
  throw new ApiError(response.status, detail);
}

/** The server's pages may be short, so this reads on until it has `size` items, or has asked ten times for a page. */
export async function readPage<T>(url: string, size: number, cursor = ""): Promise<Page<T>> {
  const items: T[] = [];
  let asks = size === Infinity ? Infinity : 10;
  do {
    const page = await send<Page<T>>("GET", withQuery(url, { cursor, limit: String(Math.min(size, 1000)) }));
    items.push(...page.items);
    cursor = page.next ?? "";
  } while (cursor && items.length < size && --asks > 0);
  return { items, next: cursor };
}
