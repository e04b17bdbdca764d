import { Timer } from "lucide-react";
import { useState } from "react";
import { path } from "../api/http";
import { useAll, useGet } from "../api/queries";
import type { List, NodeTiming, Published, RunSummary, WorkflowTiming } from "../api/types";
import { count, duration } from "../ui/format";
import { Card, Table, type Column } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

const nothingYet = <Empty icon={Timer} title="No run of it has completed yet" />;

export function Timing() {
  const workflows = useAll<Published>("/v1/workflows");
  const [chosen, setChosen] = useState<string>();
  const latest = useGet<List<RunSummary>>("/v1/runs?status=completed&limit=1").data?.items[0];
  const workflow = chosen ?? latest?.workflow ?? workflows.data?.[0]?.name;
  const choice = workflow && (
    <select aria-label="Workflow" value={workflow} onChange={(event) => setChosen(event.target.value)}>
      {workflows.data?.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  return (
    <Card title="Where the time goes" aside={choice}>
      <Loaded query={workflows}>{() => (workflow ? <NodeTimes workflow={workflow} /> : nothingYet)}</Loaded>
    </Card>
  );
}

function columnsFor(total: number): Column<NodeTiming>[] {
  const share = (n: NodeTiming) => `${Math.round((100 * n.total_seconds) / (total || 1))}%`;
  const bar = (n: NodeTiming) => (
    <span className="share">
      <span className="track">
        <span data-tone={n.type === "approval" ? "warn" : "info"} style={{ width: share(n) }} />
      </span>
      {share(n)}
    </span>
  );
  return [
    {
      title: "Node",
      cell: (n) => (
        <>
          <strong>{n.node}</strong> <span className="muted">{n.type}</span>
        </>
      ),
    },
    { title: "Share of the time", cell: bar },
    { title: "Visits", numeric: true, minor: true, cell: (n) => n.count.toLocaleString() },
    { title: "Median", numeric: true, cell: (n) => duration(n.p50_seconds) },
    { title: "95th percentile", numeric: true, minor: true, cell: (n) => duration(n.p95_seconds) },
  ];
}

function NodeTimes({ workflow }: { workflow: string }) {
  return (
    <Loaded query={useGet<WorkflowTiming>(path`/v1/workflows/${workflow}/timing`, 30_000)}>
      {({ items, runs }) =>
        items.length === 0 ? (
          nothingYet
        ) : (
          <>
            <Table columns={columnsFor(items.reduce((sum, n) => sum + n.total_seconds, 0))} rows={items} keyOf={(n) => n.node} />
            <p className="strip muted">From the latest {count(runs, "completed run")}.</p>
          </>
        )
      }
    </Loaded>
  );
}
