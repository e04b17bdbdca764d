import { useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import { path, send } from "../api/http";
import { isNumber, textOf } from "../api/json";
import { runPath, useGrowingList } from "../api/queries";
import type { Run, RunSummary } from "../api/types";
import { useUser } from "../shell/session";
import { Badge } from "../ui/Badge";
import { humanize, joinFacts } from "../ui/format";
import { requestRoute } from "../ui/links";
import { Empty, Loaded } from "../ui/states";
import { returnOf } from "./ResubmitDialog";
import { Row, Rows } from "./Rows";

// Short, as each row costs a call.
const pageSize = 20;

export function RequestList({ open }: { open: string | null }) {
  const list = useGrowingList<RunSummary>(path`/v1/runs?starter=${useUser().name}`, pageSize);
  return (
    <Loaded query={list}>
      {(runs) =>
        runs.length === 0 && !list.hasNextPage ? (
          <Empty icon={Send} title="You have not asked for anything">
            <p>Choose “New request” to begin.</p>
          </Empty>
        ) : (
          <Rows list={list}>
            {runs.map((run) => (
              <RequestRow key={run.id} run={run} current={run.id === open} />
            ))}
          </Rows>
        )
      }
    </Loaded>
  );
}

/** The longest text of a request and its first number tell it from others of its kind. */
function gistOf({ id, vars }: Run) {
  const values = Object.values(vars);
  const [text] = values.filter((value) => typeof value === "string").sort((a, b) => b.length - a.length);
  return joinFacts(text?.slice(0, 100), textOf(values.find(isNumber))) || id;
}

function RequestRow({ run, current }: { run: RunSummary; current: boolean }) {
  // A summary has no variables, and does not say whether a run waits for its own requester.
  const { data } = useQuery({
    queryKey: [runPath(run.id), run.superstep],
    queryFn: () => send<Run>("GET", runPath(run.id)),
    refetchInterval: run.status === "waiting" && 30_000,
  });
  return (
    <Row
      to={requestRoute(run.id)}
      current={current}
      title={humanize(run.workflow)}
      facts={data ? gistOf(data) : run.id}
      at={run.started_at}
      mark={<Badge status={run.status === "waiting" && data && returnOf(data) ? "returned" : run.status} />}
    />
  );
}
