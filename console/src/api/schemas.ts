// Code generated from schema/openapi.json by make console. DO NOT EDIT.
import type { Json } from "./json";

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    Absence: {
      /**
       * Format: date-time
       * @description By default, now.
       */
      from?: string;
      to: string;
      /** Format: date-time */
      until: string;
    };
    Acting: {
      comment?: string;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
    };
    Adding: {
      comment?: string;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /**
       * @description By default, beside.
       * @enum {string}
       */
      position?: "before" | "beside" | "after";
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
      /** @description A person's name, user:x or group:y. */
      to: string;
    };
    "AnswerStruct {}Body": Record<string, never>;
    ApprovalTask: {
      allow_self?: boolean;
      assignees: string[] | null;
      cc?: string[] | null;
      /** Format: date-time */
      deadline?: string;
      escalations?: components["schemas"]["Rung"][] | null;
      form?: Json;
      id: string;
      node: string;
      /** Format: int64 */
      quorum?: number;
      /** Format: date-time */
      remind_at?: string;
      /** Format: date-time */
      requested_at: string;
      rule: string;
      run: string;
      seats: components["schemas"]["Seat"][] | null;
      starter?: string;
      status: string;
      title: string;
      votes: components["schemas"]["Vote"][] | null;
      with?: Json;
      workflow: string;
    };
    BatchError: {
      detail: string;
      run: string;
      /** Format: int64 */
      status: number;
    };
    Batching: {
      comment?: string;
      /** @description Only count the runs, and say what would become of the first 1,000. */
      dry_run?: boolean;
      /** @description It must name at least one field. */
      filter: components["schemas"]["Filter"];
      /** @description Of the batch, which makes the call safe to repeat. */
      id?: string;
      /** @enum {string} */
      op: "retry" | "skip" | "pause" | "resume" | "cancel";
      /**
       * Format: int64
       * @description Runs a second: 100 by default, and at most 10,000.
       */
      rate?: number;
      /** @description For a skip: the node's result. */
      result?: Json;
      /** @description For a retry: an object of variables to assign first. */
      vars?: Json;
      /** @description For a retry: the version to move the runs to, or "current". */
      version?: Json;
    };
    Breaker: {
      name: string;
      /** Format: int64 */
      parked: number;
      /** Format: date-time */
      since?: string;
      state: string;
    };
    BreakerSetting: {
      /** @enum {string} */
      mode: "open" | "shut" | "auto";
    };
    Cancellation: {
      comment?: string;
    };
    Change: {
      for?: string;
      /** Format: date-time */
      remind_at?: string;
      /** Format: int64 */
      rungs?: number;
      saw?: Json;
      /** Format: int64 */
      seat?: number;
      seats?: components["schemas"]["Seat"][] | null;
      status?: string;
      to?: string;
    };
    Decisions: {
      comment?: string;
      /** @enum {string} */
      decision: "approve" | "reject";
      ids: string[];
    };
    Event: {
      actor?: string;
      approval?: components["schemas"]["Request"];
      /** Format: date-time */
      at: string;
      /** Format: int64 */
      attempt?: number;
      /** Format: int64 */
      branch?: number;
      /** Format: int64 */
      bytes?: number;
      change?: components["schemas"]["Change"];
      comment?: string;
      decision?: string;
      /** Format: date-time */
      due?: string;
      error?: components["schemas"]["Failure"];
      fork?: components["schemas"]["Fork"];
      id?: string;
      message?: string;
      name?: string;
      node?: string;
      run?: components["schemas"]["Origin"];
      /** Format: int64 */
      seq: number;
      set?: {
        [key: string]: unknown;
      };
      stage?: string;
      status?: string;
      /** Format: int64 */
      superstep: number;
      to?: string;
      type: string;
      value?: Json;
      /** Format: int64 */
      version?: number;
    };
    Failure: {
      body?: Json;
      effect?: string;
      kind: string;
      message: string;
      /** Format: int64 */
      status?: number;
    };
    Filter: {
      cause?: string;
      node?: string;
      status?: string;
      /** Format: int64 */
      version?: number;
      workflow?: string;
    };
    Finding: {
      check: string;
      fix?: string;
      level: string;
      message: string;
    };
    Finishing: {
      /** @description Why the call failed. */
      error?: string;
      /** @description The node's result or, with error, error.body. */
      result?: Json;
      /** @description With error: let the node's attempts go on. */
      retry?: boolean;
    };
    Flag: {
      /** Format: date-time */
      at: string;
      body?: Json;
      effect?: string;
      kind: string;
      message: string;
      node?: string;
      /** Format: int64 */
      status?: number;
    };
    Fork: {
      as?: string;
      branch?: string;
      branches?: string[] | null;
      items?: unknown[] | null;
      /** Format: int64 */
      limit?: number;
    };
    Forking: {
      /** @description Of the new run, which makes the call safe to repeat. */
      id?: string;
      paused?: boolean;
      /**
       * Format: int64
       * @description The last one that the fork keeps. With 0 it keeps only the input.
       */
      superstep: number;
      /** @description An object of variables to assign first. */
      vars?: Json;
    };
    Handover: {
      comment?: string;
      to: string;
    };
    Health: {
      /** @enum {string} */
      status: "ok";
    };
    Identity: {
      groups: string[];
      /** @description Who the history would name. */
      name: string;
      role: string;
      /** @description The token's ID. */
      token: string;
    };
    Incident: {
      /** Format: date-time */
      at: string;
      body?: Json;
      /** Format: int64 */
      branch?: number;
      effect?: string;
      id: string;
      kind: string;
      message: string;
      node: string;
      /** Format: int64 */
      status?: number;
    };
    IncidentGroup: {
      cause: string;
      /** Format: int64 */
      count: number;
      message: string;
      node: string;
      run: string;
      /** Format: date-time */
      since: string;
      /** Format: int64 */
      version: number;
      workflow: string;
    };
    Login: {
      /** @description In place of a token, what follows #login= in a login link. */
      link?: string;
      token?: string;
    };
    LoginLink: {
      /** Format: date-time */
      expires_at: string;
      /** @description It follows the scheduler's address. */
      path: string;
    };
    NewToken: {
      /** Format: date-time */
      created_at: string;
      email?: string;
      groups?: string[] | null;
      id: string;
      name: string;
      role: string;
      /** @description The bearer token. It cannot be shown again. */
      secret: string;
    };
    NodeTiming: {
      /** Format: int64 */
      count: number;
      node: string;
      /** Format: double */
      p50_seconds: number;
      /** Format: double */
      p95_seconds: number;
      /** Format: double */
      total_seconds: number;
      type: string;
    };
    Origin: {
      digest: string;
      /** Format: int64 */
      engine: number;
      fork_of?: string;
      id: string;
      nonce: string;
      parent?: string;
      /** Format: int64 */
      parent_branch?: number;
      trace?: string;
      /** Format: int64 */
      version: number;
      workflow: string;
    };
    Outcome: {
      /** @description The cause of a refusal. */
      detail?: string;
      id: string;
      /**
       * Format: int64
       * @description The HTTP status that a call for this approval alone would have had.
       */
      status: number;
    };
    Outcomes: {
      items: components["schemas"]["Outcome"][];
    };
    PageApprovalTask: {
      items: components["schemas"]["ApprovalTask"][] | null;
      next: string;
    };
    PageBreaker: {
      items: components["schemas"]["Breaker"][] | null;
      next: string;
    };
    PageEvent: {
      items: components["schemas"]["Event"][] | null;
      next: string;
    };
    PageFinding: {
      items: components["schemas"]["Finding"][] | null;
      next: string;
    };
    PageIncidentGroup: {
      items: components["schemas"]["IncidentGroup"][] | null;
      next: string;
    };
    PageProcess: {
      items: components["schemas"]["Process"][] | null;
      next: string;
    };
    PagePublished: {
      items: components["schemas"]["Published"][] | null;
      next: string;
    };
    PageQueue: {
      items: components["schemas"]["Queue"][] | null;
      next: string;
    };
    PageRunBatch: {
      items: components["schemas"]["RunBatch"][] | null;
      next: string;
    };
    PageRunSummary: {
      items: components["schemas"]["RunSummary"][] | null;
      next: string;
    };
    PageStartForm: {
      items: components["schemas"]["StartForm"][] | null;
      next: string;
    };
    PageToken: {
      items: components["schemas"]["Token"][] | null;
      next: string;
    };
    PageVersion: {
      items: components["schemas"]["Version"][] | null;
      next: string;
    };
    Passing: {
      comment?: string;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
      /** @description A person's name, or user:x. A transfer also takes group:y. */
      to: string;
    };
    Problem: {
      /** Format: int64 */
      column?: number;
      file?: string;
      /** Format: int64 */
      line?: number;
      message: string;
      node?: string;
    };
    ProblemDetails: {
      /** @description The cause. */
      detail: string;
      /** @description Every fault of a definition. */
      errors?: components["schemas"]["Problem"][] | null;
      /** Format: int64 */
      status: number;
      title: string;
    };
    Process: {
      actions: string[] | null;
      channels: string[] | null;
      /** Format: int64 */
      clock_offset_ms: number;
      /** Format: int64 */
      concurrency: number;
      endpoints: string[] | null;
      halted?: string;
      host: string;
      id: string;
      /** Format: int64 */
      pid: number;
      queues: string[] | null;
      role: string;
      /** Format: date-time */
      started_at: string;
      throwaway_redis?: boolean;
      version: string;
    };
    Proxy: {
      /** Format: date-time */
      from: string;
      person: string;
      to: string;
      /** Format: date-time */
      until: string;
    };
    Publication: {
      name: string;
      /** @description If it has a schedule, the next three times that it is due, in its time zone. */
      next_ticks?: string[] | null;
      /** Format: int64 */
      version: number;
    };
    Published: {
      name: string;
      /** Format: int64 */
      version: number;
    };
    Queue: {
      /** Format: int64 */
      active: number;
      /** Format: double */
      age_seconds: number;
      /** Format: int64 */
      archived: number;
      name: string;
      paused: boolean;
      /** Format: int64 */
      pending: number;
      /** Format: int64 */
      retry: number;
      /** Format: int64 */
      scheduled: number;
      /** Format: int64 */
      workers: number;
    };
    Rehearsal: {
      events: components["schemas"]["Event"][];
      route: components["schemas"]["Visit"][];
      run: components["schemas"]["Run"];
      /** @description Why the run did not reach an end. */
      stopped?: string;
    };
    Removing: {
      comment?: string;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
      /** @description Whose seat to remove, in place of seat. */
      to?: string;
    };
    Request: {
      allow_self?: boolean;
      assignees: string[] | null;
      cc?: string[] | null;
      /** Format: date-time */
      deadline?: string;
      escalations?: components["schemas"]["Rung"][] | null;
      form?: Json;
      /** Format: int64 */
      quorum?: number;
      /** Format: date-time */
      remind_at?: string;
      rule: string;
      title: string;
      with?: Json;
    };
    Resubmitting: {
      comment?: string;
      /** @description An object of the input's properties that change. */
      input?: Json;
    };
    Retrying: {
      /** @description By default, all that are open. */
      incident?: string;
      /** @description An object of variables to assign first. */
      vars?: Json;
      /** @description A compatible version to move the run to: its number, or "current". */
      version?: Json;
    };
    Returning: {
      comment?: string;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /** @description A node that the run has passed, or requester. By default on_return, or else the requester. */
      node?: string;
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
    };
    Run: {
      abridged?: boolean;
      children: string[] | null;
      /** Format: date-time */
      ended_at?: string;
      flags?: components["schemas"]["Flag"][] | null;
      fork_of?: string;
      id: string;
      incidents: components["schemas"]["Incident"][] | null;
      message?: string;
      output: Json;
      parent?: string;
      /** Format: int64 */
      returns?: number;
      /** Format: int64 */
      seq: number;
      stage: string;
      /** Format: date-time */
      started_at: string;
      starter?: string;
      status: string;
      /** Format: int64 */
      superstep: number;
      vars: {
        [key: string]: unknown;
      };
      /** Format: int64 */
      version: number;
      waiting_on: components["schemas"]["Wait"][] | null;
      workflow: string;
    };
    RunBatch: {
      actor?: string;
      comment?: string;
      /** Format: int64 */
      done: number;
      errors: components["schemas"]["BatchError"][] | null;
      /** Format: int64 */
      failed: number;
      filter: components["schemas"]["Filter"];
      id: string;
      op: string;
      /** Format: int64 */
      rate: number;
      /** Format: date-time */
      started_at: string;
      status: string;
      /** Format: int64 */
      total: number;
      /** Format: int64 */
      unmatched: number;
      /** Format: int64 */
      version?: number;
    };
    RunSummary: {
      /** Format: date-time */
      ended_at?: string;
      fork_of?: string;
      id: string;
      message?: string;
      parent?: string;
      stage: string;
      /** Format: date-time */
      started_at: string;
      starter?: string;
      status: string;
      /** Format: int64 */
      superstep: number;
      /** Format: int64 */
      version: number;
      workflow: string;
    };
    RunTrace: {
      /** @description Empty if the run is not traced, and for an approver. */
      trace_id: string;
      /** @description Its page in Jaeger, if STRIDE_JAEGER_URL is set. */
      url?: string;
    };
    Rung: {
      assignees: string[] | null;
      /** Format: date-time */
      at: string;
    };
    Sample: {
      /** Format: double */
      approval_wait_seconds: number;
      /** Format: int64 */
      approvals_decided: number;
      /** Format: int64 */
      approvals_open: number;
      /** Format: date-time */
      at: string;
      /** Format: int64 */
      ended: number;
      /** Format: int64 */
      pending: number;
      /** Format: int64 */
      started: number;
    };
    Seat: {
      added_by?: string;
      assignee: string;
      delegators?: string[] | null;
      holder?: string;
      /** Format: int64 */
      id: number;
      /** Format: int64 */
      part_of?: number;
      status: string;
      /** Format: int64 */
      turn?: number;
    };
    Session: {
      /** @description Only for someone who is logged in. */
      jaeger_url?: string;
      /** @description The ways to log in: token, and perhaps oidc. */
      logins: string[];
      /** @description Null if no one is logged in. */
      user: components["schemas"]["User"];
    };
    SignalReceipt: {
      run: string;
      signal: string;
    };
    Skipping: {
      /** @description By default, all that are open. */
      incident?: string;
      /** @description The node's result. With none, the variables that it sets become null. */
      result?: Json;
    };
    Start: {
      id?: string;
      input?: Json;
      paused?: boolean;
      workflow: string;
    };
    StartForm: {
      /** @description The JSON Schema of its input, or null. */
      input: Json;
      name: string;
      /** Format: int64 */
      version: number;
    };
    Stats: {
      items: components["schemas"]["Sample"][] | null;
      /** Format: int64 */
      step_seconds: number;
    };
    Timing: {
      items: components["schemas"]["NodeTiming"][] | null;
      /** Format: int64 */
      runs: number;
    };
    Token: {
      /** Format: date-time */
      created_at: string;
      email?: string;
      groups?: string[] | null;
      id: string;
      name: string;
      role: string;
    };
    TokenRequest: {
      /** @description Where mail for this person, and for their groups, goes. */
      email?: string;
      groups?: string[] | null;
      /** @description The person or service, as the history will name them. */
      name: string;
      /** @enum {string} */
      role: "admin" | "service" | "approver" | "viewer";
    };
    Trial: {
      input?: Json;
      /** @description One of approve, reject, fail and deadline. */
      outcomes?: {
        [key: string]: string;
      };
      /** @description What a call, child or signal gives, or the data of an approval's form. */
      results?: {
        [key: string]: unknown;
      };
      /** @description A definition in YAML or JSON. */
      source: string;
    };
    User: {
      /** @description Any of start, decide, observe, cancel, operate and design. */
      can: string[];
      groups: string[];
      name: string;
      role: string;
    } | null;
    Validation: {
      /** @description If it has no problem, the definition as JSON, with anchors expanded. */
      definition?: Json;
      name?: string;
      problems: components["schemas"]["Problem"][];
    };
    Version: {
      current: boolean;
      name: string;
      /** Format: int64 */
      version: number;
    };
    Visit: {
      /** Format: int64 */
      branch?: number;
      node: string;
      /** Format: int64 */
      superstep: number;
      to?: string;
    };
    Vote: {
      actor: string;
      /** Format: date-time */
      at: string;
      comment: string;
      data?: Json;
      decision: string;
      for?: string;
      opinion?: boolean;
      saw?: Json;
      /** Format: int64 */
      seat: number;
    };
    Voting: {
      comment?: string;
      /** @description Checked against the node's form. The node sees it as result.data. */
      data?: Json;
      /** @description Whose seat, if the caller is the proxy of several people. */
      for?: string;
      /**
       * Format: int64
       * @description The ID of the seat, if the caller could fill several.
       */
      seat?: number;
    };
    Wait: {
      /** Format: int64 */
      branch?: number;
      compensation?: boolean;
      id?: string;
      kind: string;
      node: string;
      progress?: Json;
      queue?: string;
      reason?: string;
      running?: boolean;
      signal?: string;
      /** Format: date-time */
      since: string;
      /** Format: date-time */
      until?: string;
    };
    Workflow: {
      /** @description The definition as JSON, with anchors expanded. */
      definition: Json;
      name: string;
      /** @description The text that was published. */
      source: string;
      /** Format: int64 */
      version: number;
    };
  };
  responses: never;
  parameters: {
    /** @description The person for whom an admin or service token acts. */
    "Stride-Actor": Json;
    /** @description That person's groups, separated by commas. */
    "Stride-Groups": Json;
  };
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
