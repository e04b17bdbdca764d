import { useEffect, useState } from "react";
import { parseJson } from "../api/json";
import { queryClient, runPath } from "../api/queries";
import type { RunEvent } from "../api/types";

/** Events that come within this many milliseconds are drawn together. */
const gather = 80;
const reconnectAfter = 3000;

/** A run's history, which grows as the run goes on. The caller must not change `run`. */
export function useEvents(run: string): RunEvent[] {
  const [events, setEvents] = useState<RunEvent[]>([]);
  useEffect(() => follow(run, setEvents), [run]);
  return events;
}

function follow(run: string, show: (events: RunEvent[]) => void) {
  const events: RunEvent[] = [];
  let source: EventSource | undefined;
  let drawing: number | undefined;
  let retrying: number | undefined;

  function draw() {
    drawing = undefined;
    show([...events]);
    // A read that is under way may be older than these events, so another follows it.
    const refresh = () => queryClient.invalidateQueries({ queryKey: [runPath(run)] }, { cancelRefetch: false });
    const underWay = queryClient.isFetching({ queryKey: [runPath(run)] }) > 0;
    void refresh().then(underWay ? refresh : undefined);
  }

  function disconnect() {
    source?.close();
    clearTimeout(retrying);
  }

  // A browser has six connections to a host, so a tab that is out of sight gives its own up.
  function connect() {
    disconnect();
    if (document.hidden) return;
    source = new EventSource(`${runPath(run)}/events?cursor=${events.at(-1)?.seq ?? 0}`);
    source.onmessage = ({ data }: MessageEvent<string>) => {
      events.push(parseJson(data) as RunEvent);
      drawing ??= window.setTimeout(draw, gather);
    };
    // An EventSource reconnects by itself, except after a status such as 503.
    source.onerror = () => {
      const gaveUp = source?.readyState === EventSource.CLOSED;
      if (gaveUp && !events.some(({ type }) => type === "run.ended")) retrying = window.setTimeout(connect, reconnectAfter);
    };
  }

  connect();
  document.addEventListener("visibilitychange", connect);
  return () => {
    document.removeEventListener("visibilitychange", connect);
    disconnect();
    clearTimeout(drawing);
  };
}
