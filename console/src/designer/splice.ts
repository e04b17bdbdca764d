// Edits to YAML text that change only the characters that they must. Comments, order,
// layout, unknown fields and the spelling of numbers are never written again, and so never lost.
import { isAlias, isCollection, isMap, isNode, isScalar, isSeq, type Node, type Pair, type YAMLMap, type YAMLSeq } from "yaml";
import type { Path } from "../graph/picture";
import { child, columnOf, flowOf, isBlock, parse, pairOf, quote, spanOf, spanOfPair, walk } from "./yaml";

function splice(text: string, from: number, to: number, put: string) {
  return text.slice(0, from) + put + text.slice(to);
}

function lineEnd(text: string, offset: number) {
  const found = text.slice(offset).search(/\r?\n/);
  return found < 0 ? text.length : offset + found;
}

function newLine(text: string, column: number) {
  return (text.includes("\r\n") ? "\r\n" : "\n") + " ".repeat(column);
}

/** Writes out the aliases and merged keys on the way to a place, so that an edit there changes nothing else. */
function own(text: string, path: Path): string {
  const doc = parse(text);
  let node: unknown = doc.contents;
  for (const [i, key] of path.entries()) {
    const meant = child(doc, node, key);
    if (!meant) break;
    const written = isSeq(node) ? node.items[Number(key)] : pairOf(node, key)?.value;
    if (!written || isAlias(written)) return own(setAt(text, path.slice(0, i + 1), flowOf(meant)), path);
    node = written;
  }
  return text;
}

/** The text, the collection that holds a path's last key, and that key. */
function locate(source: string, path: Path) {
  const text = own(source, path.slice(0, -1));
  return { text, parent: walk(parse(text), path.slice(0, -1)), key: path.at(-1) ?? "" };
}

/** Sets a value, given as YAML, and makes any map on the way that is missing. */
export function setAt(source: string, path: Path, value: string): string {
  const { text, parent, key } = locate(source, path);
  const item = isSeq(parent) && parent.items[Number(key)];
  if (isNode(item)) return splice(text, ...spanOf(text, item), flowOf(value));
  if (!isMap(parent)) {
    if (path.length === 1) throw new Error("The definition must be a map with name, start and nodes");
    return setAt(text, path.slice(0, -1), `{${quote(String(key))}: ${flowOf(value)}}`);
  }
  const pair = pairOf(parent, key);
  return pair ? replaceValue(text, parent, pair, value) : addPair(text, parent, quote(String(key)), value);
}

/** What follows a key's colon. `lead` is any anchor or comment that stood before the old value. */
function afterColon(text: string, map: YAMLMap, value: string, lead = "") {
  const below = newLine(text, columnOf(text, map) + 2);
  const put = map.flow ? flowOf(value) : value;
  const ownLine = isBlock(parse(put).contents) || lead.includes("#");
  return (lead && ` ${lead}`) + (ownLine ? below : " ") + put.replace(/\r?\n/g, below);
}

function replaceValue(text: string, map: YAMLMap, pair: Pair, value: string) {
  const keyEnd = spanOf(text, pair.key as Node)[1];
  if (!isNode(pair.value)) return splice(text, keyEnd, keyEnd, `:${afterColon(text, map, value)}`);
  const colon = text.indexOf(":", keyEnd) + 1;
  const [from, to] = spanOf(text, pair.value);
  const gap = text[to] === "#" ? " " : "";
  return splice(text, colon, to, afterColon(text, map, value, text.slice(colon, from).trim()) + gap);
}

function addPair(text: string, map: YAMLMap, key: string, value: string) {
  const pair = `${key}:${afterColon(text, map, value)}`;
  return append(text, map, pair, pair);
}

function spansOfItems(text: string, collection: YAMLMap | YAMLSeq) {
  return isMap(collection)
    ? collection.items.map((pair) => spanOfPair(text, pair))
    : collection.items.map((item) => spanOf(text, item as Node));
}

function append(text: string, collection: YAMLMap | YAMLSeq, inFlow: string, inBlock: string) {
  const last = spansOfItems(text, collection).at(-1);
  const open = spanOf(text, collection)[0];
  if (!last) return splice(text, open + 1, open + 1, inFlow);
  if (collection.flow) return splice(text, last[1], last[1], `, ${inFlow}`);
  const end = lineEnd(text, last[1]);
  return splice(text, end, end, newLine(text, columnOf(text, collection)) + inBlock);
}

/** Puts an item into the list at a path, before the one that has its index. */
export function insertAt(source: string, path: Path, value: string): string {
  const { text, parent, key } = locate(source, path);
  if (!isSeq(parent)) throw new Error(`${path.slice(0, -1).join(".")} is not a list`);
  const item = flowOf(value);
  const next = spansOfItems(text, parent)[Number(key)];
  if (!next) return append(text, parent, item, `- ${item}`);
  if (parent.flow) return splice(text, next[0], next[0], `${item}, `);
  const dash = text.lastIndexOf("-", next[0] - 1);
  return splice(text, dash, dash, `- ${item}${newLine(text, columnOf(text, parent))}`);
}

export function removeAt(source: string, path: Path): string {
  const text = removeWritten(source, path);
  const doc = parse(text);
  if (isMap(walk(doc, path.slice(0, -1))) && walk(doc, path))
    throw new Error(`${path.at(-1) ?? ""} comes from an anchor: change it in the YAML`);
  return text;
}

function removeWritten(source: string, path: Path): string {
  const { text, parent, key } = locate(source, path);
  if (!isCollection(parent)) return source;
  const index = isMap(parent) ? parent.items.findIndex((pair) => pair === pairOf(parent, key)) : Number(key);
  const spans = spansOfItems(text, parent);
  const [before, span, after] = [spans[index - 1], spans[index], spans[index + 1]];
  if (!span) return source;
  if (!before && !after) return setAt(text, path.slice(0, -1), isMap(parent) ? "{}" : "[]");
  if (parent.flow) {
    const comma = after ? text.indexOf(",", span[1]) : text.indexOf(",", before?.[1]);
    return after ? splice(text, span[0], comma + (text[comma + 1] === " " ? 2 : 1), "") : splice(text, comma, span[1], "");
  }
  const from = isSeq(parent) ? text.lastIndexOf("-", span[0] - 1) : span[0];
  const lineStart = text.lastIndexOf("\n", from) + 1;
  // The first key of a list's item shares its line with the dash.
  if (after && text.slice(lineStart, from).trim() !== "") return splice(text, from, after[0], "");
  return splice(text, lineStart, text.indexOf("\n", span[1]) + 1 || text.length, "");
}

export function renameAt(source: string, path: Path, name: string): string {
  const { text, parent, key } = locate(source, path);
  const old = pairOf(parent, key)?.key;
  return isScalar(old) ? splice(text, ...spanOf(text, old), quote(name)) : source;
}
