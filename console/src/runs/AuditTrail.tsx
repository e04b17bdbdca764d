import { Download, ScrollText } from "lucide-react";
import { useMemo, useState } from "react";
import { pretty } from "../api/json";
import { runPath } from "../api/queries";
import type { Run, RunEvent } from "../api/types";
import type { Tone } from "../ui/Badge";
import { count, humanize, joinFacts, shortDateAndSecond } from "../ui/format";
import { Empty, Loading } from "../ui/states";
import { VirtualList } from "../ui/VirtualList";

export function AuditTrail({ run, events, node }: { run: Run; events: RunEvent[]; node?: string }) {
  const [onlyPeople, setOnlyPeople] = useState(false);
  const [opened, setOpened] = useState<number>();
  const shown = useMemo(
    () => events.filter((e) => (!node || e.node === node) && (!onlyPeople || e.actor)),
    [events, node, onlyPeople],
  );
  if (events.length === 0) return <Loading />;
  return (
    <>
      <div className="strip">
        <span className="muted">{count(shown.length, "event")}</span>
        <label className="check">
          <input type="checkbox" checked={onlyPeople} onChange={(event) => setOnlyPeople(event.target.checked)} /> Only what
          people did
        </label>
        <a className="button" href={`${runPath(run.id)}/audit.csv`} download>
          <Download /> Export CSV
        </a>
      </div>
      {shown.length === 0 ? (
        <Empty icon={ScrollText} title="No event matches" />
      ) : (
        <VirtualList label="Audit trail" items={shown} rowHeight={38}>
          {(event) => (
            <Entry
              event={event}
              open={event.seq === opened}
              onToggle={() => setOpened(event.seq === opened ? undefined : event.seq)}
            />
          )}
        </VirtualList>
      )}
    </>
  );
}

function toneOf({ type, error, decision, status }: RunEvent): Tone | undefined {
  if (error || decision === "reject" || status === "failed" || status === "rejected") return "bad";
  if (decision === "approve" || status === "completed" || type === "node.completed") return "good";
  return type === "approval.requested" || decision ? "warn" : undefined;
}

function Entry({ event, open, onToggle }: { event: RunEvent; open: boolean; onToggle: () => void }) {
  const { type, node, actor, change, to } = event;
  const words = event.comment ?? event.error?.message ?? event.message ?? event.approval?.title;
  const facts = joinFacts(
    node,
    event.name,
    event.decision,
    event.status,
    actor && `by ${actor}`,
    change?.for && `for ${change.for}`,
    change?.to && `to ${change.to}`,
  );
  return (
    <div className="event" data-tone={toneOf(event)} data-minor={type.startsWith("superstep.")}>
      <button type="button" aria-expanded={open} onClick={onToggle}>
        <span className="event-dot" />
        <span className="clip">
          <strong>{humanize(type.replace(".", " "))}</strong>{" "}
          <span className="muted">
            {facts} {to && `→ ${to}`}
          </span>
        </span>
        <time dateTime={event.at}>{shortDateAndSecond(event.at)}</time>
      </button>
      {words && <blockquote className="text">{words}</blockquote>}
      {open && <code className="excerpt text">{pretty(event)}</code>}
    </div>
  );
}
