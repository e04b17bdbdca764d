// The fields that the inspector offers, taken from the schema that editors use too.
import { definitions, properties } from "../../../schema/workflow.schema.json";

interface Schema {
  description?: string;
  type?: string | string[];
  enum?: string[];
  default?: unknown;
  allOf?: { $ref?: string; if?: unknown }[];
  required?: string[];
  properties?: Partial<Record<string, Schema>>;
}

export interface FieldSpec {
  name: string;
  kind: "text" | "lines" | "choice" | "node" | "route" | "deadline" | "yaml";
  hint: string;
  fallback: string;
  choices: string[];
  /** It is offered before it has a value. */
  main: boolean;
}

const texts = ["name", "actionName", "text", "duration", "durationOrExpression", "variable"];
const mainFields = [
  "title",
  "with",
  "next",
  "on_reject",
  "after",
  "branches",
  "wait",
  "signal",
  "to",
  "status",
  "output",
  "input",
  "description",
];

function kindOf(name: string, schema: Schema): FieldSpec["kind"] {
  const shared = schema.allOf?.[0]?.$ref?.replace("#/definitions/", "") ?? "";
  if (name === "merge" || name === "branch") return "node";
  if (name === "branches" || shared === "route") return "route";
  if (shared === "deadline") return "deadline";
  if (shared === "assignees") return "lines";
  if (schema.enum ?? schema.type === "boolean") return "choice";
  return texts.includes(shared) || schema.type === "string" ? "text" : "yaml";
}

function specsOf({ properties = {}, required = [] }: Schema): FieldSpec[] {
  return Object.entries(properties).map(([name, schema = {}]) => ({
    name,
    kind: kindOf(name, schema),
    hint: schema.description ?? "",
    fallback: typeof schema.default === "string" ? schema.default : "",
    choices: schema.enum ?? ["true", "false"],
    main: required.includes(name) || mainFields.includes(name),
  }));
}

export const workflowFields = specsOf({ properties, required: ["name", "start"] }).filter(
  ({ name }) => name !== "nodes" && name !== "$schema",
);

export function nodeFields(type: string): { about: string; fields: FieldSpec[] } {
  const specs = specsOf((definitions as Partial<Record<string, Schema>>)[type] ?? {});
  return {
    about: specs.find(({ name }) => name === "type")?.hint ?? "",
    fields: specs
      .filter(({ name }) => name !== "type")
      .map((spec) => (spec.name === "description" ? { ...spec, main: false } : spec)),
  };
}
