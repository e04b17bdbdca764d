import { expect, test, vi } from "vitest";
import { send } from "./http";

test("an answer that breaks off says that the call may have arrived", async () => {
  const broken = new ReadableStream({ start: (controller) => controller.error(new TypeError("network error")) });
  vi.stubGlobal("fetch", () => Promise.resolve(new Response(broken)));
  await expect(send("POST", "/v1/runs", {})).rejects.toThrow("may have arrived");
});
