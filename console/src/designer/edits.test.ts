import { describe, expect, test } from "vitest";
import { at, nodesOf, pictureOf, startId } from "../graph/picture";
import { addNode, blankDefinition, clear, connect, removeNode, renameNode, setCondition } from "./edits";
import { removeAt, setAt } from "./splice";
import { quote, read, sourceAt } from "./yaml";

const written = `# Who pays what
name: pay
x-owner:   treasury     # not a field of Stride's
start: check
nodes:
    # the first step
    check:
        type: condition
        next:
        - when: amount > 5000.00   # the limit
          to: ask
        - {to: send}
    ask: {type: approval, assignees: [group:managers], next: send}   # by hand
    send:
        type: action
        action: echo
        retry: &patient {attempts: 9, backoff: 2s}
        with: {id: 9007199254740993, fee: 1.50, big: 1e3}
    again: &call {type: action, action: echo, retry: *patient, next: send}
    more: {<<: *call, queue: slow}
`;

const changed = (old: string, now: string) => {
  expect(written).toContain(old);
  return written.replace(old, now);
};
const valueAt = (text: string, ...path: string[]) => at(read(text).definition, path);

describe("an edit changes only what it must", () => {
  test.each([
    ["a value", setAt(written, ["nodes", "send", "action"], "http"), changed("action: echo\n", "action: http\n")],
    ["a new field", setAt(written, ["nodes", "send", "queue"], "bank"), changed("1e3}\n", "1e3}\n        queue: bank\n")],
    [
      "a new field in braces",
      setAt(written, ["nodes", "ask", "title"], quote("Pay ${a}, now?")),
      changed("next: send}   #", 'next: send, title: "Pay ${a}, now?"}   #'),
    ],
    [
      "a block into braces",
      setAt(written, ["nodes", "ask", "with"], "n: 1.10\nid: 9007199254740993"),
      changed("next: send}   #", "next: send, with: {n: 1.10, id: 9007199254740993}}   #"),
    ],
    [
      "a value with an anchor",
      setAt(written, ["nodes", "send", "retry"], "{attempts: 1}"),
      changed("{attempts: 9, backoff: 2s}", "{attempts: 1}"),
    ],
    [
      "through an alias",
      setAt(written, ["nodes", "again", "retry", "attempts"], "2"),
      changed("*patient", "{attempts: 2, backoff: 2s}"),
    ],
    [
      "through a merge",
      setAt(written, ["nodes", "more", "retry", "attempts"], "2"),
      changed("slow}", "slow, retry: {attempts: 2, backoff: 2s}}"),
    ],
    ["a field out of braces", clear(written, ["nodes", "ask", "next"]), changed(", next: send}   #", "}   #")],
    ["a case", clear(written, ["nodes", "check", "next", 1]), changed("        - {to: send}\n", "")],
    ["a condition", setCondition(written, ["nodes", "check", "next"], 0, "amount > 1.0"), changed("5000.00", "1.0")],
    [
      "a further line",
      connect(written, "check", "more", false),
      changed("- {to: send}", '- {when: "", to: more}\n        - {to: send}'),
    ],
    ["a name", renameNode(written, "ask", "boss"), changed("to: ask", "to: boss").replace("ask: {", "boss: {")],
  ])("%s", (_, got, want) => expect(got).toBe(want));

  test("and keeps the line endings", () => {
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    expect(addNode(crlf(written), "nap", "timer")).toBe(crlf(addNode(written, "nap", "timer")));
    expect(removeNode(crlf(written), "ask")).toBe(crlf(removeNode(written, "ask")));
  });
});

test("what an anchor gives is not removed in silence", () => {
  expect(() => removeAt(written, ["nodes", "more", "next"])).toThrow("comes from an anchor");
  const overridden = setAt(written, ["nodes", "more", "next"], "ask");
  expect(() => removeAt(overridden, ["nodes", "more", "next"])).toThrow("comes from an anchor");
});

test.each(["5000.00", "true", "null", "a: b", "#x", "[a]", "a, b", " a ", "two\nlines", "*a", "'", ""])(
  "%j stays text",
  (title) => {
    for (const node of ["ask", "send"]) {
      expect(valueAt(setAt(written, ["nodes", node, "title"], quote(title)), "nodes", node, "title")).toBe(title);
    }
  },
);

test("a workflow can be drawn from nothing", () => {
  let text = addNode(addNode(addNode(blankDefinition("drawn"), "if", "condition"), "a", "action"), "b", "end");
  for (const [from, to] of [
    [startId, "if"],
    ["if", "b"],
    ["if", "a"],
    ["a", "b"],
  ] as const)
    text = connect(text, from, to, false);
  expect(setCondition(text, ["nodes", "if", "next"], 0, "n > 1")).toBe(`name: drawn
start: if
nodes:
  if:
    type: condition
    next:
      - {when: n > 1, to: a}
      - {to: b}
  a:
    type: action
    action: echo
    next: b
  b:
    type: end
`);
});

const examples = Object.entries(
  import.meta.glob<string>("../../../examples/*/*.yaml", { query: "?raw", import: "default", eager: true }),
);
const asJson = examples.map(([file, text]) => [`${file} as JSON`, JSON.stringify(read(text).definition, null, 2)] as const);

describe.each([...examples, ...asJson])("%s", (_, text) => {
  const { definition } = read(text);
  const names = [...nodesOf(definition).keys()];

  test("every field can be written back as it was read", () => {
    expect(names).not.toHaveLength(0);
    for (const name of names) {
      for (const field of Object.keys(nodesOf(definition).get(name) ?? {})) {
        const path = ["nodes", name, field];
        expect(read(setAt(text, path, sourceAt(read(text), path))).definition).toEqual(definition);
      }
    }
  });

  test("every node can be renamed and removed", () => {
    for (const name of names) {
      expect(pictureOf(read(renameNode(text, name, "other")).definition).arrows).toHaveLength(
        pictureOf(definition).arrows.length,
      );
      expect([...nodesOf(read(removeNode(text, name)).definition).keys()]).toEqual(names.filter((other) => other !== name));
    }
  });
});
