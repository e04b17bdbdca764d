import { expect, test } from "vitest";
import { parseJson } from "./json";
import { queryClient } from "./queries";

test("an exact number that changes between two reads is still a number", () => {
  const read = (text: string) => {
    queryClient.setQueryData(["run"], parseJson(text));
    return queryClient.getQueryData(["run"]);
  };
  const first = read('{"amount":9000.10}');
  expect(read('{"amount":9000.10}')).toBe(first);
  expect(JSON.stringify(read('{"amount":6000.00}'))).toBe('{"amount":6000.00}');
});
