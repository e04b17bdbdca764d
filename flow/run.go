package flow

import (
	"encoding/json"
	"time"
)

// Status is where a run stands.
type Status string

// The statuses of an unfinished run, then the final ones.
const (
	Running Status = "running"
	Waiting Status = "waiting" // for a decision, signal, timer or child, with nothing else to do
	Blocked Status = "blocked" // by at least one open incident
	Paused  Status = "paused"
	// Compensating runs are undoing their calls before they end.
	Compensating Status = "compensating"

	Completed Status = "completed"
	Rejected  Status = "rejected"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Statuses lists every status.
func Statuses() []Status {
	return []Status{Running, Waiting, Blocked, Paused, Compensating, Completed, Rejected, Failed, Cancelled}
}

// Final reports whether a run with this status has ended.
func (s Status) Final() bool {
	return s == Completed || s == Rejected || s == Failed || s == Cancelled
}

// RunSummary is what a list shows of a run.
type RunSummary struct {
	ID        string     `json:"id"`
	Workflow  string     `json:"workflow"`
	Version   int        `json:"version"`
	Status    Status     `json:"status"`
	Stage     string     `json:"stage"`
	Message   string     `json:"message,omitempty"` // why the run ended as it did
	Starter   string     `json:"starter,omitempty"`
	Parent    string     `json:"parent,omitempty"` // of a child run
	ForkOf    string     `json:"fork_of,omitempty"`
	Superstep int        `json:"superstep"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   *time.Time `json:"ended_at,omitempty"`
}

// Run is a run as it stood at one moment.
type Run struct {
	RunSummary
	Seq       int             `json:"seq"` // of the last event that this view includes
	Vars      Vars            `json:"vars"`
	Output    json.RawMessage `json:"output"` // null until the run has ended
	WaitingOn []Wait          `json:"waiting_on"`
	Incidents []Incident      `json:"incidents"`
	Flags     []Flag          `json:"flags,omitempty"`   // the first 100
	Returns   int             `json:"returns,omitempty"` // how often it has been resubmitted
	Children  []string        `json:"children"`          // the IDs of its child runs, oldest first
	// Abridged says that only the ID, workflow, status and start are filled in. It is
	// for a repeated start of an archived run, where the archive cannot be read.
	Abridged bool `json:"abridged,omitempty"`
}

// WaitKind is the kind of thing that a run waits for.
type WaitKind string

// The kinds of wait.
const (
	WaitTask     WaitKind = "task" // a node that is queued or running
	WaitRetry    WaitKind = "retry"
	WaitTimer    WaitKind = "timer"
	WaitApproval WaitKind = "approval"
	WaitIncident WaitKind = "incident"
	WaitSignal   WaitKind = "signal"
	WaitChild    WaitKind = "child"
	WaitCallback WaitKind = "callback"
	WaitResubmit WaitKind = "resubmit" // by the requester; Reason is the approver's comment
	WaitResume   WaitKind = "resume"   // a node that a pause holds back
	// WaitCancelledCall is for a call that was cancelled while it may have been
	// under way. Compensations wait to hear how it ended.
	WaitCancelledCall WaitKind = "cancelled_call"
)

// Wait is one thing that an unfinished run waits for.
type Wait struct {
	Kind         WaitKind        `json:"kind"`
	Node         string          `json:"node"`
	Branch       int             `json:"branch,omitempty"`
	ID           string          `json:"id,omitempty"` // of the approval, incident or child run
	Signal       string          `json:"signal,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	Compensation bool            `json:"compensation,omitempty"` // it is the node's compensation that waits
	Progress     json.RawMessage `json:"progress,omitempty"`     // what the call last gave tasks.Progress
	Queue        string          `json:"queue,omitempty"`        // of a task or a retry; see client.LocateTasks
	Running      bool            `json:"running,omitempty"`      // a worker has taken the call from Queue
	Since        time.Time       `json:"since"`
	Until        *time.Time      `json:"until,omitempty"` // the timer, the next attempt or the deadline
}

// Incident is a fault that blocks one path of a run until someone retries or
// skips the node, or cancels the run.
type Incident struct {
	ID     string `json:"id"`
	Node   string `json:"node"` // empty for the `start` route
	Branch int    `json:"branch,omitempty"`
	Failure
	At time.Time `json:"at"`
}

// Flag is a failure that did not stop the run, such as a notification's.
type Flag struct {
	Node string `json:"node,omitempty"`
	Failure
	At time.Time `json:"at"`
}

// Failure says why an attempt failed or a path is blocked. A node's on_error
// route sees it as `error`.
type Failure struct {
	Kind    FailureKind     `json:"kind"`
	Message string          `json:"message"`
	Status  int             `json:"status,omitempty"` // of an HTTP reply
	Body    json.RawMessage `json:"body,omitempty"`
	// Effect is set where the Kind alone would mislead.
	Effect Effect `json:"effect,omitempty"`
}

// Effect says whether a failed attempt may have done its work all the same.
type Effect string

// Without an Effect, a timeout, a network error, a lost worker and an unusable
// result may have, and other failures have not.
const (
	EffectUnknown Effect = "unknown" // as after a panic, or a gateway's 504
	EffectNone    Effect = "none"    // as when no connection could be made
)

// FailureKind classes a Failure.
type FailureKind string

// The ways in which an attempt fails, then the other causes of incidents.
const (
	FailureError   FailureKind = "error" // the action returned one
	FailurePanic   FailureKind = "panic"
	FailureTimeout FailureKind = "timeout"
	FailureInput   FailureKind = "input" // `with` does not fit the action
	FailureNetwork FailureKind = "network"
	FailureHTTP    FailureKind = "http"            // a status outside 2xx
	FailureUnknown FailureKind = "outcome_unknown" // the worker was lost during the call
	FailureResult  FailureKind = "unusable_result" // the call succeeded, but its result cannot be kept

	FailureNoWorkflow FailureKind = "unknown_workflow" // of a child
	// A child run that ends in another way than completed fails its node.
	FailureRejected  = FailureKind(Rejected)
	FailureFailed    = FailureKind(Failed)
	FailureCancelled = FailureKind(Cancelled)

	FailureExpression FailureKind = "expression"
	FailureNoRoute    FailureKind = "no_route"
	FailureConflict   FailureKind = "merge_conflict"
	FailureNoApprover FailureKind = "no_approver"
	FailureLimit      FailureKind = "limit"
)

// Actor is the person or service behind a call.
type Actor struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// Admin may change who acts on any approval, and act for a run's starter. It
	// gives no vote.
	Admin bool `json:"admin,omitempty"`
}

// Page is one page of a list. Next is the cursor of the page after, or empty.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}
