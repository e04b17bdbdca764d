// The console's names for the API's types, which are generated into schemas.ts.
import type { JsonObject } from "./json";
import type { components } from "./schemas";

type Schemas = components["schemas"];

/**
 * T with narrower fields, where the document says less than the server does: it has most sets of names as strings, and
 * most lists as nullable. It does not compile if T lacks a field, or has a type for it that does not fit.
 */
type Narrow<T, Fields extends { [K in keyof Fields]: K extends keyof T ? T[K] : never }> = Omit<T, keyof Fields> & Fields;

export interface List<T> {
  items: T[];
}

export interface Page<T> extends List<T> {
  next?: string;
}

export type Ability = "start" | "decide" | "observe" | "cancel" | "operate" | "design";
export type User = Narrow<NonNullable<Schemas["User"]>, { can: Ability[] }>;
export type Session = Narrow<Schemas["Session"], { user: User | null; logins: ("token" | "oidc")[] }>;

export const finalStatuses = ["completed", "rejected", "failed", "cancelled"] as const;
export const statuses = ["running", "waiting", "blocked", "paused", "compensating", ...finalStatuses] as const;
export type Status = (typeof statuses)[number];

export type RunSummary = Narrow<Schemas["RunSummary"], { status: Status }>;
export type Run = Narrow<
  Schemas["Run"],
  { status: Status; vars: JsonObject; waiting_on: Wait[]; incidents: Incident[]; children: string[] }
>;
export type RunEvent = Narrow<Schemas["Event"], { status?: Status }>;
export type RunTrace = Schemas["RunTrace"];
export type Failure = Schemas["Failure"];
export type Incident = Schemas["Incident"];

type WaitKind =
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
export type Wait = Narrow<Schemas["Wait"], { kind: WaitKind }>;

export type Approval = Narrow<
  Schemas["ApprovalTask"],
  {
    rule: "any" | "all" | "sequential" | "quorum";
    status: "open" | "approved" | "rejected" | "returned" | "cancelled" | "expired";
    seats: Seat[];
    votes: Vote[];
  }
>;
export type Seat = Narrow<Schemas["Seat"], { status: "waiting" | "open" | "approved" | "rejected" | "removed" | "closed" }>;
export type Vote = Narrow<Schemas["Vote"], { decision: "approve" | "reject" | "return" }>;
export type Outcomes = Schemas["Outcomes"];
export type Proxy = Schemas["Proxy"];

export type Published = Schemas["Published"];
export type Publication = Schemas["Publication"];
export type Version = Schemas["Version"];
export type Workflow = Narrow<Schemas["Workflow"], { definition: JsonObject }>;
export type StartForm = Schemas["StartForm"];
export type Problem = Schemas["Problem"];
export type ProblemDetails = Schemas["ProblemDetails"];
export type Validation = Narrow<Schemas["Validation"], { definition?: JsonObject }>;
export type Rehearsal = Narrow<Schemas["Rehearsal"], { run: Run; events: RunEvent[] }>;

export type Breaker = Narrow<Schemas["Breaker"], { state: "closed" | "open" | "forced_open" | "forced_shut" }>;
export type Finding = Narrow<Schemas["Finding"], { level: "ok" | "warn" | "fail" }>;
export type IncidentGroup = Schemas["IncidentGroup"];
export type RunBatch = Narrow<Schemas["RunBatch"], { status: "running" | "done" | "stopped" }>;
export type Process = Schemas["Process"];
export type Queue = Schemas["Queue"];
export type Sample = Schemas["Sample"];
export type Stats = Narrow<Schemas["Stats"], List<Sample>>;
export type NodeTiming = Schemas["NodeTiming"];
export type WorkflowTiming = Narrow<Schemas["Timing"], List<NodeTiming>>;
