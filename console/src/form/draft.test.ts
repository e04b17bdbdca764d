import { expect, test } from "vitest";
import { parseJson, type Json } from "../api/json";
import { changesBetween, draftOf, valueOf, type Draft } from "./draft";

const number = { type: "number" };
const schema = {
  properties: {
    id: { type: "integer" },
    note: { type: "string" },
    lines: { type: "array", items: { properties: { price: number } } },
    ship: { properties: { to: number } },
  },
};
const formOf = (json: string) => draftOf(schema, "input", true, parseJson(json) as Json);

/** As if everything had been typed, but for the members that are named. */
function touch(draft: Draft, ...spared: string[]): Draft {
  if (draft.kind === "rows") return { ...draft, touched: true, rows: draft.rows.map((row) => touch(row)) };
  if (draft.kind !== "group") return { ...draft, touched: true };
  return {
    ...draft,
    touched: true,
    members: draft.members.map(([name, item]) => [name, spared.includes(name) ? item : touch(item)]),
  };
}

test("what is not touched stays as it was given", () => {
  const json = '{"id":1,"note":"","lines":[],"ship":{}}';
  expect(JSON.stringify(valueOf(touch(formOf(json), "note", "lines", "ship")))).toBe(json);
});

test("an optional group that is not touched is left out", () => {
  const gift = { required: ["lines"], properties: { lines: schema.properties.lines, wrap: { type: "boolean", default: true } } };
  expect(valueOf(draftOf({ properties: { gift } }, "input", true))).toEqual({});
});

test.each([
  '{"id":9223372036854775807,"lines":[{"price":5000.00},{"price":1e3},{"price":-0}]}',
  '{"id":"not a number","ship":{"to":1,"unknown":{"__proto__":0.10,"rawJSON":"1"}}}',
])("a form gives back %s", (json) => expect(JSON.stringify(valueOf(touch(formOf(json))))).toBe(json));

test("a number with a comma is refused by name", () => {
  expect(() => valueOf({ kind: "number", schema: number, label: "Amount", required: true, text: "1,500" })).toThrow(/^Amount: /);
});

test("a resubmission holds what changed", () => {
  const before = formOf('{"id":9007199254740992,"note":"a","lines":[{"price":1.0}]}');
  expect(JSON.stringify(changesBetween(before, formOf('{"id":9007199254740993,"lines":[{"price":1.0}]}')))).toBe(
    '{"id":9007199254740993,"note":""}',
  );
  expect(() => changesBetween(before, formOf("{}"))).toThrow("Id was given before");
});
