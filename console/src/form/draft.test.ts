import { expect, test } from "vitest";
import { parseJson, type Json } from "../api/json";
import { changesBetween, draftOf, valueOf } from "./draft";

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

test.each([
  '{"id":9223372036854775807,"lines":[{"price":5000.00},{"price":1e3},{"price":-0}]}',
  '{"id":"not a number","ship":{"to":1,"unknown":{"__proto__":0.10,"rawJSON":"1"}}}',
])("a form gives back %s", (json) => expect(JSON.stringify(valueOf(formOf(json)))).toBe(json));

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
