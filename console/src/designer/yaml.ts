// Reading a definition's text, and writing small pieces of YAML.
import {
  Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  stringify,
  visit,
  YAMLSeq,
  type Node,
  type Pair,
} from "yaml";
import type { Json } from "../api/json";
import type { Path } from "../graph/picture";

/** In this schema every scalar is text, so that no number is ever rounded or respelt. */
const asText = { schema: "failsafe", merge: true } as const;
const onOneLine = { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0, verifyAliasOrder: false } as const;

// One edit looks at the same text several times.
let latest: { text: string; doc: Document } | undefined;

/** The caller must not change the result. */
export function parse(text: string): Document {
  if (latest?.text === text) return latest.doc;
  const doc = parseDocument(text, asText);
  if (text.length > 200) latest = { text, doc };
  return doc;
}

export interface Reading {
  text: string;
  doc: Document;
  /** With anchors expanded and every scalar as text. There is none if the text is not YAML. */
  definition?: Json;
}

export function read(text: string): Reading {
  const doc = parse(text);
  try {
    return { text, doc, definition: doc.errors.length === 0 ? (doc.toJS({ maxAliasCount: 10_000 }) as Json) : undefined };
  } catch {
    return { text, doc }; // an alias has no anchor, which the server's check will say
  }
}

export function pairOf(map: unknown, key: string | number): Pair | undefined {
  return isMap(map) ? map.items.find((pair) => isScalar(pair.key) && pair.key.source === String(key)) : undefined;
}

function resolve(doc: Document, node: unknown): Node | undefined {
  if (isAlias(node)) return node.resolve(doc);
  return isNode(node) ? node : undefined;
}

/** A member or an item, through aliases and `<<`. */
export function child(doc: Document, parent: unknown, key: string | number): Node | undefined {
  if (isSeq(parent)) return resolve(doc, parent.items[Number(key)]);
  const written = pairOf(parent, key);
  if (written) return resolve(doc, written.value);
  const merged = resolve(doc, pairOf(parent, "<<")?.value);
  if (!merged) return undefined;
  return (isSeq(merged) ? merged.items : [merged]).map((map) => child(doc, resolve(doc, map), key)).find(Boolean);
}

export function walk(doc: Document, path: Path): Node | undefined {
  return path.reduce<Node | undefined>((node, key) => child(doc, node, key), doc.contents ?? undefined);
}

export function isBlock(node: unknown): boolean {
  return isCollection(node) && !node.flow;
}

/** Where a node is written, without the space after it. */
export function spanOf(text: string, node: Node): [from: number, to: number] {
  const [from = 0, to = 0] = node.range ?? [];
  return [from, from + text.slice(from, to).trimEnd().length];
}

export function spanOfPair(text: string, { key, value }: Pair): [from: number, to: number] {
  return [spanOf(text, key as Node)[0], spanOf(text, (value ?? key) as Node)[1]];
}

export function columnOf(text: string, node: Node): number {
  const from = spanOf(text, node)[0];
  return from - text.lastIndexOf("\n", from - 1) - 1;
}

/** A value as it is written, moved to the left margin. */
export function sourceAt({ text, doc }: Reading, path: Path): string {
  const node = walk(doc, path);
  if (!node) return "";
  const [first = "", ...rest] = text.slice(...spanOf(text, node)).split(/\r?\n/);
  const indents = rest.filter((line) => line.trim()).map((line) => line.search(/\S/));
  const margin = isBlock(node) ? columnOf(text, node) : Math.min(...indents) - 2;
  return [first, ...rest.map((line) => line.slice(Math.max(0, Math.min(margin, line.search(/\S|$/)))))].join("\n");
}

/** A value as it may stand between braces. */
export function flowOf(value: string | Node): string {
  const node = typeof value === "string" ? parseDocument(value, asText).contents : (value.clone() as Node);
  if (typeof value !== "string" && node) {
    // A second anchor of the same name would capture the aliases that follow it.
    visit(node, {
      Value: (_, inner) => {
        delete inner.anchor;
      },
    });
  }
  const list = new Document(null, asText);
  list.contents = Object.assign(new YAMLSeq(), { items: [node] });
  return list.toString(onOneLine).trim().slice(1, -1).replace(/^ +/, "");
}

/** Text as a scalar that stays text, and is safe between braces. */
export function quote(text: string): string {
  return /[:\n\t]/.test(text) ? JSON.stringify(text) : stringify([text], onOneLine).trim().slice(1, -1);
}
