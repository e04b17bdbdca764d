import { useEffect, useReducer } from "react";
import { dateAndTime, fromNow } from "./format";

/** A moment as a distance from now, which is kept current. */
export function Time({ at }: { at: string }) {
  const [, tick] = useReducer((n: number) => n + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={dateAndTime(at)}>
      {fromNow(at)}
    </time>
  );
}
