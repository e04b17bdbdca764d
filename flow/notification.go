package flow

import (
	"encoding/json"
	"time"
)

// NotifyAction is the built-in action that sends a Notification, which is its input.
// Workers have it; an in-process run sends none unless it is given a handler of this name.
const NotifyAction = "notify"

// Notification is a message to a channel, and the body of a webhook.
type Notification struct {
	Type    NotificationType `json:"type"`
	Channel string           `json:"channel"`
	// To holds "user:x" and "group:y", or whatever a notify node's `to` gives.
	To []string `json:"to,omitempty"`

	Run      string `json:"run"`
	Workflow string `json:"workflow"`
	Node     string `json:"node,omitempty"`
	Starter  string `json:"starter,omitempty"`
	Status   Status `json:"status,omitempty"` // of a run that has ended

	Approval  string     `json:"approval,omitempty"` // its ID
	Title     string     `json:"title,omitempty"`
	Deadline  *time.Time `json:"deadline,omitempty"`
	AllowSelf bool       `json:"allow_self,omitempty"`
	Actor     string     `json:"actor,omitempty"` // whose act led to it
	Comment   string     `json:"comment,omitempty"`

	Data json.RawMessage `json:"data,omitempty"` // the node's `with`

	// Private names those of "comment" and "data" that hold variables which the
	// definition does not show to people. A mail leaves them out.
	Private []string `json:"private,omitempty"`
}

// NotificationType says why a Notification is sent.
type NotificationType string

// The first three ask their recipients to decide.
const (
	NotifyRequested NotificationType = "approval.requested"
	NotifyReminder  NotificationType = "approval.reminder"
	NotifyEscalated NotificationType = "approval.escalated"
	NotifyCopied    NotificationType = "approval.copied"
	NotifyExpired   NotificationType = "approval.expired"  // to the starter
	NotifyReturned  NotificationType = "approval.returned" // to the starter
	NotifyEnded     NotificationType = "run.ended"
	NotifyMessage   NotificationType = "message" // from a notify node
)

// AsksToDecide reports whether the recipients may act on the approval.
func (n *Notification) AsksToDecide() bool {
	return n.Type == NotifyRequested || n.Type == NotifyReminder || n.Type == NotifyEscalated
}
