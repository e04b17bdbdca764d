// What the designer does to a definition. Each edit takes its text, and gives the new text.
import { isMap } from "yaml";
import { member, textOf } from "../api/json";
import { kinds } from "../graph/kinds";
import { at, casesAt, nodesOf, routesOf, startId, type Path } from "../graph/picture";
import { insertAt, removeAt, renameAt, setAt } from "./splice";
import { quote, read, sourceAt, walk } from "./yaml";

export type Edit = (text: string) => string;

export function blankDefinition(name: string) {
  return `name: ${quote(name)}\nstart:\nnodes:\n`;
}

export function freeName(text: string, type: string): string {
  const nodes = nodesOf(read(text).definition);
  let name = type;
  for (let n = 2; nodes.has(name); n++) name = `${type}_${n}`;
  return name;
}

export function addNode(text: string, name: string, type: string): string {
  const fields = Object.entries({ type, ...kinds.get(type)?.fields }).map(([field, value]) => `${field}: ${value}`);
  const nodes = walk(read(text).doc, ["nodes"]);
  if (isMap(nodes) && nodes.items.length > 0) return setAt(text, ["nodes", name], fields.join("\n"));
  return setAt(text, ["nodes"], [`${quote(name)}:`, ...fields].join("\n  "));
}

function isSet(text: string, path: Path) {
  return textOf(at(read(text).definition, path)) !== "";
}

/** Turns a route that is one name into a list of cases. */
function asList(text: string, route: Path): string {
  const written = at(read(text).definition, route);
  return Array.isArray(written) ? text : setAt(text, route, `- {to: ${quote(textOf(written))}}`);
}

/** A further case goes before the one that is always taken, with a condition that is still to be written. */
export function addCase(text: string, route: Path, to: string): string {
  const isBranch = route.at(-1) === "branches";
  if (!isSet(text, route)) return setAt(text, route, isBranch ? `[${quote(to)}]` : quote(to));
  const cases = casesAt(read(text).definition, route);
  const fallback = isBranch ? -1 : cases.findIndex(({ when }) => when === undefined);
  const item = isBranch ? quote(to) : `{${fallback < 0 ? "" : 'when: "", '}to: ${quote(to)}}`;
  return insertAt(asList(text, route), [...route, fallback < 0 ? cases.length : fallback], item);
}

export function setCondition(source: string, route: Path, index: number, when: string): string {
  const text = asList(source, route);
  const found = casesAt(read(text).definition, route)[index];
  if (!found) return source;
  if (when === "") return removeAt(text, [...found.at, "when"]);
  if (found.nameAt.length > found.at.length) return setAt(text, [...found.at, "when"], quote(when));
  return setAt(text, found.at, `{when: ${quote(when)}, to: ${quote(found.to)}}`);
}

/** Removes a value, and the lists and maps of a node's field that this leaves empty. */
export function clear(text: string, path: Path): string {
  const rest = removeAt(text, path);
  const parent = path.slice(0, -1);
  const isField = parent.length > (path[0] === "nodes" ? 2 : 0);
  return isField && ["[]", "{}"].includes(sourceAt(read(rest), parent)) ? clear(rest, parent) : rest;
}

/** A line from a node that has one replaces it, except where the node chooses among several. */
export function connect(text: string, from: string, to: string, detour: boolean): string {
  const { definition } = read(text);
  const node = nodesOf(definition).get(from);
  const type = textOf(member(node, "type"));
  let field = (detour ? kinds.get(type)?.detour?.field : undefined) ?? ["next"];
  if (type === "parallel") {
    const isMerge = at(definition, ["nodes", to, "type"]) === "merge";
    field = [isMerge ? "merge" : member(node, "each") === undefined ? "branches" : "branch"];
  }
  const route = from === startId ? ["start"] : ["nodes", from, ...field];
  if (casesAt(definition, route).some((found) => found.to === to)) return text;
  const chooses = type === "condition" || field[0] === "branches" || Array.isArray(at(definition, route));
  return chooses ? addCase(text, route, to) : setAt(text, route, quote(to));
}

/** Last first, so that removing one does not move those that are still to come. */
function mentionsOf(text: string, name: string) {
  const { definition } = read(text);
  const merges = [...nodesOf(definition).keys()].map((node) => ["nodes", node, "merge"]);
  const routes = [...routesOf(definition).map(({ path }) => path), ...merges];
  return routes.flatMap((route) => casesAt(definition, route).filter(({ to }) => to === name)).reverse();
}

/** An anchor may be one mention for many nodes, so each is looked for anew. */
function eachMention(
  text: string,
  name: string,
  change: (text: string, mention: ReturnType<typeof mentionsOf>[number]) => string,
) {
  return mentionsOf(text, name).reduce(
    (now, mention) => (at(read(now).definition, mention.nameAt) === name ? change(now, mention) : now),
    text,
  );
}

export function removeNode(text: string, name: string): string {
  return eachMention(removeAt(text, ["nodes", name]), name, (now, mention) => clear(now, mention.at));
}

export function renameNode(text: string, name: string, newName: string): string {
  const { definition } = read(text);
  if (newName === name) return text;
  if (newName === "") throw new Error("A node needs a name");
  if (nodesOf(definition).has(newName)) throw new Error(`There is already a node named ${newName}`);
  // A signal node with no `signal` listens for its own name, which its senders go on using.
  const listens = at(definition, ["nodes", name, "type"]) === "signal" && at(definition, ["nodes", name, "signal"]) === undefined;
  const isNew = /^signal(_\d+)?$/.test(name);
  const kept = listens && !isNew ? setAt(text, ["nodes", name, "signal"], quote(name)) : text;
  return renameAt(
    eachMention(kept, name, (now, { nameAt }) => setAt(now, nameAt, quote(newName))),
    ["nodes", name],
    newName,
  );
}
