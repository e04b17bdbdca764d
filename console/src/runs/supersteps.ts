import type { RunEvent } from "../api/types";

export interface Visit {
  node: string;
  from: string;
  /** There is none while the visit lasts. */
  until?: string;
  failed?: boolean;
}

export interface Superstep {
  number: number;
  visits: Visit[];
  completed: boolean;
}

const leaving = new Set(["node.completed", "node.skipped", "node.cancelled", "branches.joined"]);

/** The visits to nodes, by the superstep in which each began. */
export function superstepsOf(events: RunEvent[]): Superstep[] {
  const steps = new Map<number, Superstep>();
  const open = new Map<string, Visit>();
  for (const { type, node = "", branch = 0, at, superstep, due, to } of events) {
    const step = steps.get(superstep) ?? { number: superstep, visits: [], completed: false };
    steps.set(superstep, step);
    const key = `${branch} ${node}`;
    const visit = open.get(key);
    const failed = type === "incident.raised" || (type === "node.failed" && !due);
    if (type === "superstep.completed") {
      step.completed = true;
    } else if (type === "node.started" && !visit) {
      const begun = { node, from: at };
      step.visits.push(begun);
      open.set(key, begun);
    } else if (type === "run.ended" || type === "run.returned") {
      for (const unfinished of open.values()) unfinished.until = at;
      open.clear();
    } else if (visit && (failed || leaving.has(type) || to)) {
      Object.assign(visit, { until: at, failed });
      open.delete(key);
    }
  }
  return [...steps.values()].filter(({ visits }) => visits.length > 0);
}
