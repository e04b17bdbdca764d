// Writes the types of the API's schemas. With --check, it fails if they are stale.
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";
import { format, resolveConfig } from "prettier";
import ts from "typescript";

const target = "src/api/schemas.ts";
const header = `// Code generated from schema/openapi.json by make console. DO NOT EDIT.
import type { Json } from "./json";

`;

/** A schema with no type is users' JSON. */
function transform(schema) {
  return schema.type || schema.$ref ? undefined : ts.factory.createTypeReferenceNode("Json");
}

const document = JSON.parse(readFileSync("../schema/openapi.json", "utf8"));
const types = astToString(await openapiTS({ ...document, paths: {} }, { transform }));
const source = await format(header + types, { ...(await resolveConfig(target)), filepath: target });

if (!process.argv.includes("--check")) {
  writeFileSync(target, source);
} else if (readFileSync(target, "utf8") !== source) {
  console.error(`console/${target} does not match schema/openapi.json: run make console`);
  process.exitCode = 1;
}
