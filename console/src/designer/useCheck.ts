import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { send } from "../api/http";
import type { Validation } from "../api/types";

const pause = 250;

/** The server's verdict on a text, asked for when the typing pauses. Until it comes, the last one stands. */
export function useCheck(text: string) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), pause);
    return () => clearTimeout(timer);
  }, [text]);
  const query = useQuery({
    queryKey: ["check", settled],
    queryFn: () => send<Validation>("POST", "/v1/drafts/validate", settled),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return { verdict: query.data, error: query.error, current: settled === text && query.isSuccess && !query.isPlaceholderData };
}

export type Check = ReturnType<typeof useCheck>;
