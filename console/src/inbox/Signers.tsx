import { Hourglass } from "lucide-react";
import type { Approval, Seat, Vote } from "../api/types";
import { Badge } from "../ui/Badge";
import { assigneeName, count } from "../ui/format";
import { Avatar, Section } from "../ui/layout";
import { Time } from "../ui/Time";
import { Value } from "../ui/Value";
import { acts } from "./ActDialog";

function ruleOf({ rule, quorum = 0 }: Approval) {
  return {
    any: "the first decision settles it",
    all: "everyone must approve",
    sequential: "everyone must approve, in turn",
    quorum: `it needs ${count(quorum, "approval")}`,
  }[rule];
}

/** Who has decided, and who has yet to. */
export function Signers({ approval, heading = "Signers" }: { approval: Approval; heading?: string }) {
  const pending = approval.seats.filter(({ status }) => status === "open" || status === "waiting");
  if (pending.length + approval.votes.length === 0) return null;
  return (
    <Section title={approval.seats.length > 1 ? `${heading}: ${ruleOf(approval)}` : heading}>
      <ul className="signers">
        {approval.votes.map((vote, i) => (
          <Voter key={i} vote={vote} />
        ))}
        {pending.map((seat) => (
          <Pending key={seat.id} seat={seat} />
        ))}
      </ul>
    </Section>
  );
}

export function Voter({ vote, step }: { vote: Omit<Vote, "seat">; step?: string }) {
  return (
    <li>
      <Avatar name={vote.actor} />
      <div>
        <p>
          <strong>{vote.actor}</strong> {vote.for && `for ${vote.for} `}
          <span className="muted">
            {step && `at ${step}, `}
            {vote.opinion && "gave an opinion "}
            <Time at={vote.at} />
          </span>
        </p>
        {vote.comment && <blockquote className="text">{vote.comment}</blockquote>}
        {vote.data !== undefined && <Value value={vote.data} />}
      </div>
      <Badge status={acts[vote.decision].done.toLowerCase()} tone={vote.opinion ? "neutral" : undefined} />
    </li>
  );
}

function Pending({ seat }: { seat: Seat }) {
  const delegator = seat.delegators?.at(-1);
  return (
    <li>
      <span className="avatar" data-empty>
        <Hourglass />
      </span>
      <p>
        {seat.holder ?? assigneeName(seat.assignee).replace(/^someone in /, "Someone in ")}
        {delegator && <span className="muted"> is asked for an opinion by {delegator}</span>}
      </p>
      {seat.status === "open" ? <Badge status="to decide" tone="warn" /> : <Badge status="later" />}
    </li>
  );
}
