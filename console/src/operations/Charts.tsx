import { refreshEvery, useGet } from "../api/queries";
import type { Sample, Stats } from "../api/types";
import { duration } from "../ui/format";
import { Loaded } from "../ui/states";
import { Chart } from "./Chart";

export function Charts({ minutes }: { minutes: string }) {
  return <Loaded query={useGet<Stats>(`/v1/stats?minutes=${minutes}`, refreshEvery)}>{(stats) => <Three {...stats} />}</Loaded>;
}

const compact = (n: number) => n.toLocaleString(undefined, { notation: "compact" });

function Three({ items, step_seconds: step }: Stats) {
  const times = items.map(({ at }) => at);
  const sum = (of: (sample: Sample) => number) => items.reduce((total, sample) => total + of(sample), 0);
  const decided = sum((s) => s.approvals_decided);
  const last = items.at(-1);
  return (
    <div className="charts">
      <Chart
        title="Throughput"
        figure={sum((s) => s.ended).toLocaleString()}
        caption={`runs ended · drawn per ${duration(step)}`}
        times={times}
        format={compact}
        series={[
          { name: "Started", tone: "info", values: items.map((s) => s.started) },
          { name: "Ended", tone: "good", values: items.map((s) => s.ended) },
        ]}
      />
      <Chart
        title="Queue depth"
        figure={(last?.pending ?? 0).toLocaleString()}
        caption="tasks wait to be taken"
        times={times}
        format={compact}
        series={[{ name: "Pending", tone: "info", values: items.map((s) => s.pending) }]}
      />
      <Chart
        title="Approval waits"
        figure={decided === 0 ? "—" : duration(sum((s) => s.approval_wait_seconds * s.approvals_decided) / decided)}
        caption={`mean of ${decided.toLocaleString()} decided · ${(last?.approvals_open ?? 0).toLocaleString()} open`}
        times={times}
        format={duration}
        series={[{ name: "Mean wait", tone: "warn", values: items.map((s) => s.approval_wait_seconds) }]}
      />
    </div>
  );
}
