import { hasStatus, path, send } from "../api/http";
import type { Workflow } from "../api/types";
import { blankDefinition } from "./edits";
import type { Base } from "./storage";

export async function readCurrent(name: string): Promise<Base> {
  try {
    const { version, source } = await send<Workflow>("GET", path`/v1/workflows/${name}`);
    return { version, source };
  } catch (error) {
    if (hasStatus(error, 404)) return { version: 0, source: blankDefinition(name) };
    throw error;
  }
}
