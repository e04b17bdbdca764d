// The shapes of docs/api.md, as far as the console reads them.
import type { Json, JsonObject } from "./json";

export interface List<T> {
  items: T[];
}

export interface Page<T> extends List<T> {
  next?: string;
}

export type Ability = "start" | "decide" | "observe" | "cancel" | "operate" | "design";

export interface User {
  name: string;
  groups: string[];
  role: string;
  can: Ability[];
}

export interface Session {
  user: User | null;
  logins: ("token" | "oidc")[];
}

export const finalStatuses = ["completed", "rejected", "failed", "cancelled"] as const;
export const statuses = ["running", "waiting", "blocked", "paused", "compensating", ...finalStatuses] as const;
export type Status = (typeof statuses)[number];

export interface RunSummary {
  id: string;
  workflow: string;
  version: number;
  status: Status;
  stage: string;
  message?: string;
  starter?: string;
  parent?: string;
  fork_of?: string;
  superstep: number;
  started_at: string;
  ended_at?: string;
}

export interface Run extends RunSummary {
  seq: number;
  vars: JsonObject;
  output: Json;
  waiting_on: Wait[];
  incidents: Incident[];
  flags?: (Failure & { node?: string })[];
  children: string[];
}

export interface Wait {
  kind:
    | "task"
    | "retry"
    | "timer"
    | "approval"
    | "incident"
    | "signal"
    | "child"
    | "callback"
    | "resubmit"
    | "resume"
    | "cancelled_call";
  node: string;
  branch?: number;
  id?: string;
  signal?: string;
  reason?: string;
  queue?: string;
  running?: boolean;
  progress?: Json;
  since: string;
  until?: string;
}

export interface Failure {
  kind: string;
  message: string;
  body?: Json;
}

export interface Incident extends Failure {
  id: string;
  node: string;
  at: string;
}

export interface RunEvent {
  seq: number;
  at: string;
  superstep: number;
  type: string;
  node?: string;
  branch?: number;
  attempt?: number;
  name?: string;
  actor?: string;
  decision?: string;
  comment?: string;
  value?: Json;
  to?: string;
  status?: Status;
  message?: string;
  error?: Failure;
  due?: string;
  approval?: { title: string };
  change?: { to?: string; for?: string; status?: string };
}

export interface Seat {
  id: number;
  assignee: string;
  status: "waiting" | "open" | "approved" | "rejected" | "removed" | "closed";
  holder?: string;
  delegators?: string[];
}

export interface Vote {
  actor: string;
  for?: string;
  decision: "approve" | "reject" | "return";
  opinion?: boolean;
  comment: string;
  data?: Json;
  at: string;
}

export interface Approval {
  id: string;
  run: string;
  workflow: string;
  node: string;
  starter?: string;
  title: string;
  with?: Json;
  form?: Json;
  assignees: string[] | null;
  rule: "any" | "all" | "sequential" | "quorum";
  quorum?: number;
  deadline?: string;
  status: "open" | "approved" | "rejected" | "returned" | "cancelled" | "expired";
  requested_at: string;
  seats: Seat[];
  votes: Vote[];
}

export interface Published {
  name: string;
  version: number;
}

export interface Workflow extends Published {
  definition: JsonObject;
  source: string;
}

export interface Problem {
  line?: number;
  node?: string;
  message: string;
}
