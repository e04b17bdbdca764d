package flow

import (
	"encoding/json"
	"time"
)

// Verdict is what someone does about an approval.
type Verdict string

// The first three are votes. The rest change who acts.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
	// Return sends the run back to Decision.Node. With none it follows on_return,
	// or else goes back to the requester.
	Return Verdict = "return"

	Claim    Verdict = "claim"    // takes a group's seat, so that no other member does
	Release  Verdict = "release"  // gives it back
	Transfer Verdict = "transfer" // Decision.To decides in the actor's place
	Delegate Verdict = "delegate" // Decision.To gives an opinion, and the seat comes back
	Add      Verdict = "add"      // Decision.To signs as well, at Decision.Position
	Remove   Verdict = "remove"   // takes out Decision.Seat, or the seat of Decision.To
	// Handover gives Decision.To whatever Decision.For has yet to do.
	Handover Verdict = "handover"
)

// Requester, as Decision.Node, returns a run to its starter, unless the workflow
// has a node of that name.
const Requester = "requester"

// System is the actor of what a deadline does.
const System = "system"

// Position is where an added signer signs, next to the seat of whoever adds them.
type Position string

// Before and After are conditions of that seat's own vote. Beside is a further seat.
const (
	Before Position = "before"
	Beside Position = "beside"
	After  Position = "after"
)

// Decision is what goes with a Verdict. Only Actor is always needed.
type Decision struct {
	Actor   Actor
	Comment string
	Data    any // a JSON value, checked against the node's form; it is result.data

	To       string   // a person's name, "user:x" or "group:y"
	Node     string   // where a Return goes back to
	Position Position // Beside if empty
	// Seat picks one of the seats that the actor could fill. An admin may name any.
	Seat int
	// For picks whose seat a proxy acts on.
	For string
}

// Rule says how many seats must approve.
type Rule string

// The rules. RuleQuorum goes with the number in Quorum.
const (
	RuleAny        Rule = "any" // the first decision settles it
	RuleAll        Rule = "all"
	RuleSequential Rule = "sequential" // all, in order
	RuleQuorum     Rule = "quorum"
)

// Request is what an approval node asks, and of whom.
type Request struct {
	Title     string          `json:"title"`
	With      json.RawMessage `json:"with,omitempty"`
	Form      json.RawMessage `json:"form,omitempty"` // the JSON Schema of a decision's data
	Assignees []string        `json:"assignees"`
	CC        []string        `json:"cc,omitempty"`
	Rule      Rule            `json:"rule"`
	Quorum    int             `json:"quorum,omitempty"`
	AllowSelf bool            `json:"allow_self,omitempty"`

	Deadline    *time.Time `json:"deadline,omitempty"`
	RemindAt    *time.Time `json:"remind_at,omitempty"`   // the next reminder
	Escalations []Rung     `json:"escalations,omitempty"` // those still to come
}

// Rung is an escalation: from At on, these people may fill any open seat too.
type Rung struct {
	At        time.Time `json:"at"`
	Assignees []string  `json:"assignees"`
}

// Seat is one place at an approval. One person fills at most one.
type Seat struct {
	ID       int        `json:"id"`
	Assignee string     `json:"assignee"`
	Status   SeatStatus `json:"status"`
	// Holder has claimed the seat, or been asked for an opinion by the last of
	// Delegators. Nobody else of Assignee may fill it meanwhile.
	Holder     string   `json:"holder,omitempty"`
	Delegators []string `json:"delegators,omitempty"`

	AddedBy string `json:"added_by,omitempty"`
	// PartOf is the seat before or after which this one was added. They make one
	// vote: each must approve, in the order listed, and any may reject.
	PartOf int `json:"part_of,omitempty"`
	Turn   int `json:"turn,omitempty"` // under RuleSequential
}

// SeatStatus is where a seat stands.
type SeatStatus string

// The statuses of a seat.
const (
	SeatWaiting  SeatStatus = "waiting" // for its turn
	SeatOpen     SeatStatus = "open"
	SeatApproved SeatStatus = "approved"
	SeatRejected SeatStatus = "rejected"
	SeatRemoved  SeatStatus = "removed"
	SeatClosed   SeatStatus = "closed" // its vote is no longer needed
)

// Change is what an event changes about an open approval.
type Change struct {
	To     string     `json:"to,omitempty"`   // the assignee that the act names
	For    string     `json:"for,omitempty"`  // whose proxy the actor is
	Seat   int        `json:"seat,omitempty"` // that the act is on
	Seats  []Seat     `json:"seats,omitempty"`
	Rungs  int        `json:"rungs,omitempty"` // of the ladder, climbed now
	Remind *time.Time `json:"remind_at,omitempty"`

	Status ApprovalStatus  `json:"status,omitempty"` // if the event settles it
	Saw    json.RawMessage `json:"saw,omitempty"`    // the `with` that a voter was shown
}

// ApprovalStatus is where an approval stands.
type ApprovalStatus string

// The statuses of an approval.
const (
	ApprovalOpen      ApprovalStatus = "open"
	ApprovalApproved  ApprovalStatus = "approved"
	ApprovalRejected  ApprovalStatus = "rejected"
	ApprovalReturned  ApprovalStatus = "returned"
	ApprovalCancelled ApprovalStatus = "cancelled"
	ApprovalExpired   ApprovalStatus = "expired" // its deadline passed
)

// ApprovalTask is one visit of a run to an approval node. While it is open, its
// Assignees are those who may act now.
type ApprovalTask struct {
	ID       string `json:"id"`
	Run      string `json:"run"`
	Workflow string `json:"workflow"`
	Node     string `json:"node"`
	Starter  string `json:"starter,omitempty"`
	Request
	Status      ApprovalStatus `json:"status"`
	RequestedAt time.Time      `json:"requested_at"`
	Seats       []Seat         `json:"seats"`
	Votes       []Vote         `json:"votes"`
}

// Vote is a recorded decision.
type Vote struct {
	Actor    string          `json:"actor"`
	For      string          `json:"for,omitempty"` // whose proxy the actor was
	Seat     int             `json:"seat"`
	Decision Verdict         `json:"decision"`
	Opinion  bool            `json:"opinion,omitempty"` // a delegate's, which does not count
	Comment  string          `json:"comment"`
	Data     json.RawMessage `json:"data,omitempty"`
	Saw      json.RawMessage `json:"saw,omitempty"` // the `with` that the actor was shown
	At       time.Time       `json:"at"`
}

// Proxy lets To act for Person, on what is assigned to Person by name, from
// From until Until.
type Proxy struct {
	Person string    `json:"person"`
	To     string    `json:"to"`
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
}
