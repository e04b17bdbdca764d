import type { Run, RunEvent, Wait } from "../api/types";
import type { Tone } from "../ui/Badge";
import { startId, type Arrow } from "./picture";

/** How a node is coloured, and the word that says the same. */
export interface Mark {
  tone: Tone;
  word: string;
  note?: string;
}

export interface Progress {
  marks: Map<string, Mark>;
  took: (arrow: Arrow) => boolean;
}

const done: Mark = { tone: "good", word: "done" };
const waiting: Mark = { tone: "warn", word: "waiting" };
const running: Mark = { tone: "info", word: "running" };
const cancelled: Mark = { tone: "neutral", word: "cancelled" };

const afterEvent: Partial<Record<string, Mark>> = {
  "node.completed": done,
  "branches.joined": done,
  "node.failed": { tone: "bad", word: "failed" },
  "node.skipped": { tone: "neutral", word: "skipped" },
  "node.cancelled": cancelled,
  "deadline.passed": { tone: "neutral", word: "expired" },
  "compensation.completed": { tone: "neutral", word: "undone" },
};

const afterVote: Partial<Record<string, Mark>> = {
  approved: { tone: "good", word: "approved" },
  rejected: { tone: "bad", word: "rejected" },
  returned: { tone: "neutral", word: "returned" },
};

const whileWaiting: Partial<Record<Wait["kind"], Mark>> = {
  task: running,
  retry: { tone: "warn", word: "retrying" },
  incident: { tone: "bad", word: "blocked" },
  resume: { tone: "neutral", word: "held" },
  resubmit: { tone: "warn", word: "returned" },
};

/** Where a run has been, from its history, and where it stands, from what it waits for. */
export function progressOf(run: Run, events: RunEvent[]): Progress {
  const marks = new Map([[startId, done]]);
  const steps = new Set<string>();
  // The event that ends a visit may say less than one before it, such as the vote.
  const settled = new Set<string>();
  for (const event of events) {
    const node = event.type === "run.routed" ? startId : event.node;
    if (!node) continue;
    if (event.to) steps.add(`${node} ${event.to}`);
    if (event.type === "node.started") {
      settled.delete(node);
      marks.set(node, run.ended_at ? cancelled : running);
    }
    const vote = afterVote[event.change?.status ?? ""];
    const mark = vote ?? (event.type === "run.ended" ? endOf(event, marks.get(node)) : afterEvent[event.type]);
    if (mark && !settled.has(node)) marks.set(node, mark);
    if (vote || event.type === "deadline.passed") settled.add(node);
  }
  // An incident comes last, so that it shows when other branches wait at the same node.
  const waits = run.waiting_on.toSorted((a, b) => Number(a.kind === "incident") - Number(b.kind === "incident"));
  for (const { node, kind } of waits) marks.set(node || startId, whileWaiting[kind] ?? waiting);
  return { marks, took: ({ from, to, at }) => (at ? steps.has(`${from} ${to}`) : marks.get(from)?.tone === "good") };
}

function endOf({ status }: RunEvent, before?: Mark): Mark | undefined {
  if (status === "completed") return before?.tone === "good" ? before : done;
  return status === "cancelled" ? undefined : { tone: "bad", word: status ?? "" };
}
