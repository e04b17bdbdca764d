package flow

import (
	"encoding/json"
	"time"
)

// Verdict is what an approver decides.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
)

// Request is what an approval node asks, and of whom.
type Request struct {
	Title     string          `json:"title"`
	With      json.RawMessage `json:"with,omitempty"`
	Assignees []string        `json:"assignees"`
	AllowSelf bool            `json:"allow_self,omitempty"`
}

// ApprovalStatus is where an approval stands.
type ApprovalStatus string

// The statuses of an approval.
const (
	ApprovalOpen      ApprovalStatus = "open"
	ApprovalApproved  ApprovalStatus = "approved"
	ApprovalRejected  ApprovalStatus = "rejected"
	ApprovalCancelled ApprovalStatus = "cancelled"
	ApprovalExpired   ApprovalStatus = "expired" // its deadline passed
)

// ApprovalTask is one visit of a run to an approval node.
type ApprovalTask struct {
	ID       string `json:"id"`
	Run      string `json:"run"`
	Workflow string `json:"workflow"`
	Node     string `json:"node"`
	Starter  string `json:"starter,omitempty"`
	Request
	Status      ApprovalStatus `json:"status"`
	RequestedAt time.Time      `json:"requested_at"`
	Deadline    *time.Time     `json:"deadline,omitempty"`
	Votes       []Vote         `json:"votes"`
}

// Decision is a person's answer to an approval.
type Decision struct {
	Actor   Actor
	Comment string
	Data    any // a JSON value, which the node sees as result.data
}

// Vote is a recorded decision.
type Vote struct {
	Actor    string          `json:"actor"`
	Decision Verdict         `json:"decision"`
	Comment  string          `json:"comment"`
	Data     json.RawMessage `json:"data,omitempty"`
	At       time.Time       `json:"at"`
}
