// The boxes and arrows of a definition. It need not be valid, as the designer draws it while it is written.
import { isObject, member, textOf, type Json } from "../api/json";

/** No node can have this name. */
export const startId = "(start)";

export type Path = (string | number)[];

export interface Box {
  id: string;
  type: string;
  detail: string;
}

export interface Arrow {
  id: string;
  from: string;
  to: string;
  label: string;
  /** It is taken when the node does not succeed. */
  detour: boolean;
  /** Where the definition says so. A branch's way to its merge may go without saying. */
  at?: Path;
}

export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

export function at(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce((inner, key) => (Array.isArray(inner) ? inner[Number(key)] : member(inner, String(key))), value);
}

export function nodesOf(definition: Json | undefined): Map<string, Json | undefined> {
  const nodes = member(definition, "nodes");
  return new Map(isObject(nodes) ? Object.entries(nodes) : []);
}

export interface Case {
  to: string;
  when?: string;
  at: Path;
  /** The place of the target's name. */
  nameAt: Path;
}

/** A route is a name, or a list of names and of `{when, to}`. */
export function casesAt(definition: Json | undefined, path: Path): Case[] {
  const route = at(definition, path);
  if (!Array.isArray(route)) return route === undefined ? [] : [{ to: textOf(route), at: path, nameAt: path }];
  return route.map((item, i) => {
    if (!isObject(item)) return { to: textOf(item), at: [...path, i], nameAt: [...path, i] };
    return {
      to: textOf(item.to),
      when: item.when === undefined ? undefined : textOf(item.when),
      at: [...path, i],
      nameAt: [...path, i, "to"],
    };
  });
}

const exits = [
  { field: ["next"], word: "" },
  { field: ["branches"], word: "" },
  { field: ["branch"], word: "" },
  { field: ["on_reject"], word: "rejected" },
  { field: ["on_return"], word: "returned" },
  { field: ["on_error"], word: "error" },
  { field: ["deadline", "to"], word: "deadline" },
];

/** Every route of a definition, present or not. */
export function routesOf(definition: Json | undefined) {
  const ofNodes = [...nodesOf(definition).keys()].flatMap((from) =>
    exits.map(({ field, word }) => ({ from, word, path: ["nodes", from, ...field] })),
  );
  return [{ from: startId, word: "", path: ["start"] }, ...ofNodes];
}

export function pictureOf(definition: Json | undefined): Picture {
  const nodes = nodesOf(definition);
  const boxes = [...nodes].map(([id, node]) => ({ id, type: textOf(member(node, "type")), detail: detailOf(node) }));
  const written = routesOf(definition).flatMap(({ from, word, path }) =>
    casesAt(definition, path).map(({ to, when, at }, i): Arrow => {
      const otherwise = i > 0 && path.at(-1) !== "branches" ? "else" : "";
      const label = [word, when === "" ? "if …" : (when ?? otherwise)].filter(Boolean).join(": ");
      return { id: JSON.stringify(at), from, to, label, detour: word !== "", at };
    }),
  );
  const start = { id: startId, type: "start", detail: textOf(at(definition, ["schedule", "cron"])) };
  return { boxes: [start, ...boxes], arrows: [...written, ...waysToMerges(nodes, written)].filter(({ to }) => nodes.has(to)) };
}

function detailOf(node: Json | undefined): string {
  const telling = ["assignees", "action", "func", "after", "until", "signal", "workflow", "channel", "each", "wait", "status"];
  const value = telling.map((field) => member(node, field)).find((found) => found !== undefined);
  return Array.isArray(value) ? value.map(textOf).join(", ") : textOf(value);
}

/** A node with no `next` goes to the merge of its block. What an outer block reaches is not in an inner one. */
function waysToMerges(nodes: Map<string, Json | undefined>, written: Arrow[]): Arrow[] {
  const leaving = new Map<string, string[]>();
  for (const { from, to } of written) leaving.set(from, [...(leaving.get(from) ?? []), to]);
  const seen = new Set<string>();
  const found: Arrow[] = [];
  const blocks: { opener: string; merge?: string }[] = [{ opener: startId }];
  for (const { opener, merge } of blocks) {
    const reached = [...(leaving.get(opener) ?? [])];
    for (const id of reached) {
      if (seen.has(id)) continue;
      seen.add(id);
      const node = nodes.get(id);
      const type = member(node, "type");
      if (type === "parallel") {
        const inner = textOf(member(node, "merge"));
        blocks.push({ opener: id, merge: inner });
        reached.push(inner);
      } else {
        reached.push(...(leaving.get(id) ?? []));
        const stops = node !== undefined && type !== "end" && member(node, "next") === undefined;
        if (merge && stops) found.push({ id: `${id} to its merge`, from: id, to: merge, label: "", detour: false });
      }
    }
  }
  return found;
}
