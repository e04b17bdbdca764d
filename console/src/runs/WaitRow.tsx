import { Link } from "react-router";
import { textOf } from "../api/json";
import { useApproval } from "../api/queries";
import type { Run, Wait } from "../api/types";
import { useUser } from "../shell/session";
import { assigneeName } from "../ui/format";
import { approvalRoute, requestRoute, RunLink } from "../ui/links";
import { Time } from "../ui/Time";

export function WaitRow({ run, wait }: { run: Run; wait: Wait }) {
  return (
    <div className="wait">
      <p className="spread">
        <strong className="clip">{wait.node}</strong>
        <span className="muted">
          <Time at={wait.since} />
        </span>
      </p>
      <p>
        <Awaited run={run} wait={wait} />
        {wait.until && (
          <span className="muted">
            {" "}
            · due <Time at={wait.until} />
          </span>
        )}
      </p>
      {wait.reason && <p className="text muted">{wait.reason}</p>}
      {wait.progress !== undefined && <code className="excerpt text">{textOf(wait.progress)}</code>}
    </div>
  );
}

function Awaited({ run, wait: { kind, id = "", signal = "", queue, running } }: { run: Run; wait: Wait }) {
  const isMine = useUser().name === run.starter;
  const words = {
    approval: <Decision id={id} />,
    child: (
      <>
        The child run <RunLink id={id} />
      </>
    ),
    resubmit: isMine ? <Link to={requestRoute(run.id)}>You, to edit and resubmit it</Link> : "The requester, to resubmit it",
    signal: `The signal “${signal}”`,
    task: running ? "The call, which a worker is making" : `A worker on the queue ${queue ?? "default"}`,
    cancelled_call: "A cancelled call, to finish",
    retry: "Its next attempt",
    timer: "A timer",
    callback: "A callback",
    resume: "The end of the pause",
    incident: "An operator",
  };
  return words[kind];
}

function Decision({ id }: { id: string }) {
  const approval = useApproval(id).data;
  return (
    <>
      <Link className="text" to={approvalRoute(id)}>
        {approval?.title ?? "A decision"}
      </Link>
      {approval?.assignees && `, with ${approval.assignees.map(assigneeName).join(", ")}`}
    </>
  );
}
