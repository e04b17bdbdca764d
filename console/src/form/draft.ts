// What is being typed into a form that is made from a JSON Schema, and the JSON that it comes to.
import { isNumber, isObject, member, pretty, readJsonField, textOf, type Json, type JsonObject } from "../api/json";
import { humanize } from "../ui/format";

type Schema = Json | undefined;

interface Common {
  schema: Schema;
  label: string;
  required: boolean;
  /** The value that it began with, which stands until it is touched. */
  given?: Json;
  touched?: boolean;
}

export interface Input extends Common {
  kind: "text" | "number" | "choice" | "json";
  /** For a choice, the chosen value as JSON. */
  text: string;
}

export interface Group extends Common {
  kind: "group";
  members: [name: string, draft: Draft][];
}

export interface Rows extends Common {
  kind: "rows";
  rows: Draft[];
}

export type Draft = Input | Group | Rows;

export function choicesOf(schema: Schema): Json[] {
  const choices = member(schema, "enum");
  if (Array.isArray(choices)) return choices;
  return member(schema, "type") === "boolean" ? [true, false] : [];
}

/** A value that the schema's own kind of input could not hold whole is edited as JSON. */
export function draftOf(schema: Schema, name: string, required: boolean, given?: Json): Draft {
  const value = given === undefined ? member(schema, "default") : given;
  const common = { schema, required, given: value, label: textOf(member(schema, "title")) || humanize(name) };
  const fits = (test: boolean) => value === undefined || test;
  const type = member(schema, "type");
  const choices = choicesOf(schema).map((choice) => JSON.stringify(choice));
  const properties = member(schema, "properties");

  if (choices.length > 0 && fits(choices.includes(JSON.stringify(value)))) {
    return { ...common, kind: "choice", text: value === undefined ? "" : JSON.stringify(value) };
  }
  if (type === "string" && fits(typeof value === "string")) return { ...common, kind: "text", text: textOf(value) };
  if ((type === "number" || type === "integer") && fits(isNumber(value)))
    return { ...common, kind: "number", text: textOf(value) };
  if (isObject(properties) && fits(isObject(value) && Object.keys(value).every((key) => Object.hasOwn(properties, key)))) {
    const needed = member(schema, "required");
    const members = Object.entries(properties).map(([key, property]): [string, Draft] => [
      key,
      draftOf(property, key, Array.isArray(needed) && needed.includes(key), member(value, key)),
    ]);
    return { ...common, kind: "group", members };
  }
  if (type === "array" && isObject(member(schema, "items")) && fits(Array.isArray(value))) {
    return { ...common, kind: "rows", rows: Array.isArray(value) ? value.map((item) => rowOf(schema, item)) : [] };
  }
  return { ...common, kind: "json", text: value === undefined ? "" : pretty(value) };
}

export function rowOf(list: Schema, value?: Json): Draft {
  return draftOf(member(list, "items"), "item", true, value);
}

/** An empty input gives undefined. The server checks the schema; this throws only for what cannot be sent. */
export function valueOf(draft: Draft): Json | undefined {
  if (!draft.touched && (draft.given !== undefined || !draft.required)) return draft.given;
  switch (draft.kind) {
    case "text":
      return draft.text === "" ? undefined : draft.text;
    case "number":
      return numberOf(draft);
    case "choice":
    case "json":
      return readJsonField(draft.label, draft.text);
    case "rows": {
      const rows = draft.rows.map(valueOf).filter((row) => row !== undefined);
      return rows.length > 0 || draft.required ? rows : undefined;
    }
    case "group": {
      const members = draft.members
        .map(([name, item]) => [name, valueOf(item)] as const)
        .filter(([, item]) => item !== undefined);
      return members.length > 0 || draft.required ? Object.fromEntries(members) : undefined;
    }
  }
}

function numberOf({ label, text }: Input): Json | undefined {
  const digits = text.trim();
  if (digits === "") return undefined;
  // A comma is refused, since 1,500 is two different amounts in two countries.
  if (!/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(digits)) {
    throw new Error(`${label}: write a number with digits and at most one point, such as 1500.50`);
  }
  return JSON.rawJSON(digits);
}

/** The members that differ. A resubmission cannot take one away, though it can empty a text or a list. */
export function changesBetween(before: Draft, after: Draft): JsonObject {
  const [old, now] = [valueOf(before) ?? {}, valueOf(after) ?? {}];
  if (!isObject(old) || !isObject(now)) throw new Error(`${after.label} must be a JSON object`);
  const names = [...new Set([...Object.keys(old), ...Object.keys(now)])];
  const changed = names.filter((name) => JSON.stringify(member(old, name)) !== JSON.stringify(member(now, name)));
  return Object.fromEntries(changed.map((name) => [name, Object.hasOwn(now, name) ? now[name] : emptied(name, old[name])]));
}

function emptied(name: string, old: Json | undefined): Json {
  if (typeof old === "string") return "";
  if (Array.isArray(old)) return [];
  throw new Error(`${humanize(name)} was given before, so it can be changed but not left empty`);
}
