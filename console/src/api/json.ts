// These give older browsers JSON.rawJSON, and the source text of what JSON.parse reads.
import "core-js/actual/json/is-raw-json";
import "core-js/actual/json/parse";
import "core-js/actual/json/raw-json";

/** A number that a float would round or respell, kept as its text. JSON.stringify writes that text. */
export interface ExactNumber {
  readonly rawJSON: string;
}

export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

declare global {
  interface JSON {
    rawJSON(text: string): ExactNumber;
    isRawJSON(value: unknown): value is ExactNumber;
  }
}

function keepSpelling(_key: string, value: unknown, context?: { source: string }) {
  return typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;
}

/** A number comes back as a `number` only if it would be written again exactly as it was. */
export function parseJson(text: string): unknown {
  return JSON.parse(text, keepSpelling);
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !JSON.isRawJSON(value);
}

export function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === "number" || JSON.isRawJSON(value);
}

/** A member by a name that a user chose, which may be `constructor`. */
export function member(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function textOf(value: Json | undefined): string {
  if (value === undefined) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function pretty(value: unknown): string {
  return JSON.stringify(value, null, 2);
}

/** Reads what was typed into a field. An empty one gives undefined. */
export function readJsonField(label: string, text: string): Json | undefined {
  try {
    return text.trim() === "" ? undefined : (parseJson(text) as Json);
  } catch (error) {
    throw new Error(`${label} is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
}
