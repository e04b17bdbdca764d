package flow

import (
	"encoding/json"
	"time"
)

// Event is one entry of a run's history. The history is the audit trail, and
// it is complete: applying its events in order rebuilds the run.
type Event struct {
	Seq       int       `json:"seq"` // 1, 2, 3 and so on, with no gap
	At        time.Time `json:"at"`
	Superstep int       `json:"superstep"`
	Type      EventType `json:"type"`
	Node      string    `json:"node,omitempty"`
	Branch    int       `json:"branch,omitempty"` // 0 is the main path
	Attempt   int       `json:"attempt,omitempty"`
	Bytes     int       `json:"bytes,omitempty"` // of a node's input, if that is large
	ID        string    `json:"id,omitempty"`    // of the approval, incident or child run; a signal's key
	Name      string    `json:"name,omitempty"`  // of the signal, or of the child's workflow
	Version   int       `json:"version,omitempty"`

	Actor    string  `json:"actor,omitempty"`
	Decision Verdict `json:"decision,omitempty"`
	Comment  string  `json:"comment,omitempty"`

	Set     Vars            `json:"set,omitempty"` // only the variables that changed
	To      string          `json:"to,omitempty"`  // the node that comes next
	Stage   string          `json:"stage,omitempty"`
	Status  Status          `json:"status,omitempty"`
	Message string          `json:"message,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"` // each event type says what it holds
	Error   *Failure        `json:"error,omitempty"`
	Due     *time.Time      `json:"due,omitempty"`

	Run      *Origin  `json:"run,omitempty"`
	Fork     *Fork    `json:"fork,omitempty"`
	Approval *Request `json:"approval,omitempty"`
	Change   *Change  `json:"change,omitempty"`
}

// EventType says what an Event records. Later releases add types.
type EventType string

// The event types.
const (
	RunStarted     EventType = "run.started"     // Set is the input
	RunRouted      EventType = "run.routed"      // the `start` route was taken
	RunEnded       EventType = "run.ended"       // Value is the end node's output, if it has one
	RunClosing     EventType = "run.closing"     // it will end as Status, once its compensations are done
	RunReturned    EventType = "run.returned"    // to its requester
	RunResubmitted EventType = "run.resubmitted" // Set replaces all variables; Value lists the names that were sent
	RunFlagged     EventType = "run.flagged"
	RunPaused      EventType = "run.paused"
	RunStepped     EventType = "run.stepped" // one more superstep may start
	RunResumed     EventType = "run.resumed"
	RunForked      EventType = "run.forked"   // the events before it are those of the run that ID names
	RunUpgraded    EventType = "run.upgraded" // a retry moved it to Version, whose digest is ID; Value has, by node, the passed calls that it drops

	SuperstepStarted   EventType = "superstep.started"
	SuperstepCompleted EventType = "superstep.completed"

	NodeStarted    EventType = "node.started" // a timer has Due, and a child run an ID
	NodeCompleted  EventType = "node.completed"
	NodeFailed     EventType = "node.failed"    // with Due it will be retried; with To it follows on_error
	NodePostponed  EventType = "node.postponed" // until Due, or until the dependency Name can be called; no attempt is spent
	NodeRequeued   EventType = "node.requeued"  // its task was lost, or run too early
	NodeProgress   EventType = "node.progress"  // Value is what the call gave tasks.Progress
	NodeDeferred   EventType = "node.deferred"  // until its callback, or Due
	NodeCalledBack EventType = "node.called_back"
	NodeHeld       EventType = "node.held"    // it is to start again, after a pause or in a fork
	NodeSkipped    EventType = "node.skipped" // with an Error, it is flagged
	NodeCancelled  EventType = "node.cancelled"
	// NodeLate records how a call ended that was under way when its node was
	// cancelled: Value is its result, or Error its failure. It may follow RunEnded.
	NodeLate EventType = "node.late"

	// Output holds in Value what an action passed to tasks.Emit. An attempt that
	// fails keeps its outputs, so readers should look at Attempt.
	Output EventType = "output"

	SignalAwaited  EventType = "signal.awaited"
	SignalReceived EventType = "signal.received" // Value is its body
	SignalTaken    EventType = "signal.taken"    // by a node, oldest first
	DeadlinePassed EventType = "deadline.passed"

	BranchStarted  EventType = "branch.started"
	BranchArrived  EventType = "branch.arrived" // Set is what the merge collects from it
	BranchLeft     EventType = "branch.left"    // its parent goes on at To, with the branch's variables
	BranchesJoined EventType = "branches.joined"

	ApprovalRequested EventType = "approval.requested"
	ApprovalDecided   EventType = "approval.decided" // Value is the decision's data
	ApprovalAdvised   EventType = "approval.advised" // a delegate's opinion
	ApprovalChanged   EventType = "approval.changed" // Decision says how
	ApprovalReminded  EventType = "approval.reminded"
	ApprovalEscalated EventType = "approval.escalated"
	ApprovalClosed    EventType = "approval.closed" // undecided

	// CompensationArmed keeps, in Set and Value, the variables and the result that
	// a call's compensation reads. CompensationExpected does so for a call that
	// was cancelled and may be under way; CompensationSettled then has its result,
	// or no Value if it had no effect.
	CompensationArmed     EventType = "compensation.armed"
	CompensationExpected  EventType = "compensation.expected"
	CompensationSettled   EventType = "compensation.settled"
	CompensationDue       EventType = "compensation.due" // it runs on a Branch of its own
	CompensationStarted   EventType = "compensation.started"
	CompensationCompleted EventType = "compensation.completed"
	CompensationSkipped   EventType = "compensation.skipped"

	// A notification about an approval or a run's end may be sent after RunEnded.
	NotificationQueued EventType = "notification.queued" // Value is the Notification
	NotificationSent   EventType = "notification.sent"
	NotificationFailed EventType = "notification.failed" // with Due it will be retried; else it is flagged
	// NotificationPostponed says that it waits for a limit of its channel, for a
	// worker that has the channel, or for its turn to send more mails.
	NotificationPostponed EventType = "notification.postponed"

	// IncidentRaised holds in Value the result of a node that succeeded but could
	// not be routed, so that a retry does not run the node again.
	IncidentRaised  EventType = "incident.raised"
	IncidentRetried EventType = "incident.retried"
)

// Origin is what is fixed about a run when it starts. Only RunUpgraded changes
// its Version and Digest.
type Origin struct {
	ID       string `json:"id"`
	Workflow string `json:"workflow"`
	Version  int    `json:"version"`
	Digest   string `json:"digest"`          // of the definition
	Engine   int    `json:"engine"`          // the version of Stride's workflow rules
	Nonce    string `json:"nonce"`           // part of each idempotency key
	Trace    string `json:"trace,omitempty"` // W3C traceparent of the caller

	Parent       string `json:"parent,omitempty"`
	ParentBranch int    `json:"parent_branch,omitempty"`
	ForkOf       string `json:"fork_of,omitempty"`
}

// Fork describes the branches that a parallel node opened: one for each of
// Branches, or one at Branch for each of Items.
type Fork struct {
	Branches []string          `json:"branches,omitempty"`
	Branch   string            `json:"branch,omitempty"`
	As       string            `json:"as,omitempty"`
	Items    []json.RawMessage `json:"items,omitempty"`
	Limit    int               `json:"limit,omitempty"`
}
