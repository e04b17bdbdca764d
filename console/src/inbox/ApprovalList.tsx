import { Check, CheckCheck, History, Users, X } from "lucide-react";
import { useState } from "react";
import { path } from "../api/http";
import { useGrowingList } from "../api/queries";
import type { Approval } from "../api/types";
import { useCan } from "../shell/session";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { count, humanize, joinFacts } from "../ui/format";
import { Empty, Loaded, Notice } from "../ui/states";
import { BatchDialog, type Batch, type Refusal } from "./BatchDialog";
import { pageSize, Row, Rows } from "./Rows";

const whenEmpty = {
  waiting: { icon: CheckCheck, title: "Nothing is waiting for you", text: "Requests that need your decision will show here." },
  decided: { icon: History, title: "No decisions yet", text: "What you approve, reject or return will show here." },
  copied: { icon: Users, title: "Nothing to read", text: "Requests that you are copied in on will show here." },
  all: { icon: CheckCheck, title: "No approval is open", text: "What waits for anyone will show here." },
};

const queries = { waiting: "mine=true", decided: "box=decided", copied: "box=copied", all: "" };

export function ApprovalList({ box, open }: { box: keyof typeof whenEmpty; open: string | null }) {
  const list = useGrowingList<Approval>(`/v1/approvals?${queries[box]}`, pageSize);
  const [ticks, setTicks] = useState<ReadonlySet<string>>(new Set());
  const [batch, setBatch] = useState<Batch>();
  const [refusals, setRefusals] = useState<Refusal[]>([]);
  const tickable = useCan("decide") && box === "waiting";

  function tick(id: string, on: boolean) {
    setTicks(new Set(on ? [...ticks, id] : [...ticks].filter((other) => other !== id)));
  }

  function rows(approvals: Approval[]) {
    if (approvals.length === 0 && !list.hasNextPage) {
      return (
        <Empty {...whenEmpty[box]}>
          <p>{whenEmpty[box].text}</p>
        </Empty>
      );
    }
    return (
      <>
        {tickable && <TickBar approvals={approvals} ticks={ticks} onTick={setTicks} onBatch={setBatch} />}
        <Rows list={list}>
          {approvals.map((a) => (
            <Row
              key={a.id}
              to={path`/inbox?box=${box}&open=${a.id}`}
              current={a.id === open}
              title={a.title}
              facts={joinFacts(a.starter, humanize(a.workflow), signedBy(a))}
              at={a.requested_at}
              mark={(box === "decided" || box === "copied") && <Badge status={a.status} />}
              before={
                tickable && (
                  <label className="tick">
                    <input
                      type="checkbox"
                      aria-label={`Select ${a.title}`}
                      checked={ticks.has(a.id)}
                      onChange={(e) => tick(a.id, e.target.checked)}
                    />
                  </label>
                )
              }
            />
          ))}
        </Rows>
      </>
    );
  }

  return (
    <>
      {refusals.length > 0 && <Refusals refusals={refusals} onDismiss={() => setRefusals([])} />}
      <Loaded query={list}>{rows}</Loaded>
      {batch && (
        <BatchDialog
          batch={batch}
          onClose={() => setBatch(undefined)}
          onDone={(refused) => {
            setRefusals(refused);
            setTicks(new Set());
          }}
        />
      )}
    </>
  );
}

function signedBy({ votes }: Approval) {
  const signers = votes.filter((vote) => vote.decision === "approve" && !vote.opinion).map((vote) => vote.actor);
  return signers.length > 0 && `signed by ${signers.join(", ")}`;
}

interface TickBarProps {
  approvals: Approval[];
  ticks: ReadonlySet<string>;
  onTick: (ticks: Set<string>) => void;
  onBatch: (batch: Batch) => void;
}

function TickBar({ approvals, ticks, onTick, onBatch }: TickBarProps) {
  const ticked = approvals.filter(({ id }) => ticks.has(id));
  const all = ticked.length === approvals.length;
  return (
    <div className="tick-bar">
      <label className="tick">
        <input
          type="checkbox"
          aria-label="Select all"
          checked={all}
          onChange={() => onTick(new Set(all ? [] : approvals.map(({ id }) => id)))}
        />
      </label>
      <span className="muted">{ticked.length > 0 ? `${ticked.length} selected` : count(approvals.length, "request")}</span>
      {ticked.length > 0 && (
        <>
          <Button icon={X} onClick={() => onBatch({ decision: "reject", approvals: ticked })}>
            Reject
          </Button>
          <Button icon={Check} look="primary" onClick={() => onBatch({ decision: "approve", approvals: ticked })}>
            Approve {ticked.length}
          </Button>
        </>
      )}
    </div>
  );
}

function Refusals({ refusals, onDismiss }: { refusals: Refusal[]; onDismiss: () => void }) {
  return (
    <Notice tone="bad">
      <strong>{count(refusals.length, "request")} could not be decided.</strong>
      <ul className="refusals">
        {refusals.map(({ title, detail }, i) => (
          <li key={i}>
            {title}: {detail}
          </li>
        ))}
      </ul>
      <Button onClick={onDismiss}>Dismiss</Button>
    </Notice>
  );
}
