import { GitBranch, Hourglass } from "lucide-react";
import { useMemo, useState } from "react";
import type { Run, RunEvent } from "../api/types";
import { useCan } from "../shell/session";
import { IconButton } from "../ui/Button";
import { duration, secondsBetween } from "../ui/format";
import { Empty, Loading } from "../ui/states";
import { VirtualList } from "../ui/VirtualList";
import { ForkDialog } from "./Commands";
import { superstepsOf, type Visit } from "./supersteps";

export function Timeline({ run, events, node }: { run: Run; events: RunEvent[]; node?: string }) {
  const canFork = useCan("operate");
  const [forkAfter, setForkAfter] = useState<number>();
  const rows = useMemo(
    () =>
      superstepsOf(events).flatMap((step) =>
        step.visits
          .filter((visit) => !node || visit.node === node)
          .map((visit, i) => ({ visit, step: i === 0 ? step : undefined })),
      ),
    [events, node],
  );
  if (events.length === 0) return <Loading />;
  if (rows.length === 0) return <Empty icon={Hourglass} title="Nothing has started yet" />;
  return (
    <>
      <VirtualList label="Timeline" items={rows} rowHeight={38}>
        {({ visit, step }) => (
          <div className="visit" data-first={step !== undefined}>
            <span className="muted">{step && `Superstep ${step.number}`}</span>
            <strong className="clip">{visit.node}</strong>
            <Span run={run} visit={visit} />
            <span className="muted">{duration(secondsBetween(visit.from, visit.until))}</span>
            {canFork && step?.completed && (
              <IconButton
                icon={GitBranch}
                label={`Fork after superstep ${step.number}`}
                onClick={() => setForkAfter(step.number)}
              />
            )}
          </div>
        )}
      </VirtualList>
      {forkAfter !== undefined && <ForkDialog run={run} superstep={forkAfter} onClose={() => setForkAfter(undefined)} />}
    </>
  );
}

/** Where a visit lies within the run's life. */
function Span({ run, visit }: { run: Run; visit: Visit }) {
  const life = Math.max(secondsBetween(run.started_at, run.ended_at), 0.001);
  const share = (seconds: number) => `${Math.min(100, (100 * seconds) / life)}%`;
  const tone = visit.failed ? "bad" : visit.until ? "good" : "warn";
  return (
    <span className="track">
      <span
        data-tone={tone}
        style={{ left: share(secondsBetween(run.started_at, visit.from)), width: share(secondsBetween(visit.from, visit.until)) }}
      />
    </span>
  );
}
