package flow

import (
	"time"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Approval waits until its assignees decide. Set, Next, OnReject and OnReturn
// see the decision as `result`.
type Approval struct {
	Description string
	Stage       string
	// Assignees holds "user:x", "group:y", or expressions that give one or a list.
	// Each is one seat, so a group that is listed twice has two.
	Assignees []string
	Rule      Rule // RuleAny if empty; for a quorum, set Quorum
	Quorum    int  // the approvals that settle it; overrides Rule
	Title     string
	With      any    // what the approver sees
	Form      string // the JSON Schema of a decision's data, as JSON text
	AllowSelf bool   // lets the run's starter decide
	Set       Values
	Next      Route
	OnReject  Route // if nil, a rejection ends the run as rejected
	OnReturn  Route // for a return that names no node
	Deadline  Deadline

	Channel  string   // on which people are told; if empty, nothing is sent
	CC       []string // as Assignees, but with no vote
	Remind   Remind   // needs a Channel
	Escalate []Escalation
	Calendar string // names the [Calendar] on which Deadline, Remind and Escalate count
}

// Remind repeats the request of an [Approval]. The zero value never does.
type Remind struct {
	Every     time.Duration
	EveryExpr string // such as "${days}d"; overrides Every
}

// Escalation adds people to an [Approval] that is still open, a time after its request.
type Escalation struct {
	After     time.Duration
	AfterExpr string // such as "${days}d"; overrides After
	Assignees []string
}

func (n Approval) definition() Values {
	v := newDefinition(graph.Approval, n.Description, n.Stage).exit(n.Set, n.Next)
	putList(v, "assignees", n.Assignees)
	put(v, "rule", n.Rule)
	if n.Quorum != 0 {
		v["rule"] = Values{"quorum": n.Quorum}
	}
	put(v, "title", n.Title)
	put(v, "with", n.With)
	put(v, "form", form(n.Form))
	put(v, "allow_self", n.AllowSelf)
	putList(v, "on_reject", n.OnReject)
	putList(v, "on_return", n.OnReturn)
	put(v, "channel", n.Channel)
	putList(v, "cc", n.CC)
	put(v, "calendar", n.Calendar)
	return v.deadline(n.Deadline).remind(n.Remind).escalate(n.Escalate)
}

// form is JSON text that is written as it stands.
type form string

func (f form) MarshalJSON() ([]byte, error) { return jsonx.Clean([]byte(f)) }

func (v Values) remind(r Remind) Values {
	if r != (Remind{}) {
		fields := Values{}
		putDuration(fields, "every", r.Every, r.EveryExpr)
		v["remind"] = fields
	}
	return v
}

func (v Values) escalate(ladder []Escalation) Values {
	var rungs []Values
	for _, e := range ladder {
		rung := Values{}
		putDuration(rung, "after", e.After, e.AfterExpr)
		putList(rung, "assignees", e.Assignees)
		rungs = append(rungs, rung)
	}
	putList(v, "escalate", rungs)
	return v
}

// Notify sends a message on a channel. Its failure never stops the run.
type Notify struct {
	Description string
	Stage       string
	Channel     string
	To          []string // the recipients
	With        any      // the message's data
	Queue       string   // "default" if empty
	Next        Route
}

func (n Notify) definition() Values {
	v := newDefinition(graph.Notify, n.Description, n.Stage).exit(nil, n.Next).message(n.Channel, n.To, n.With)
	put(v, "queue", n.Queue)
	return v
}

// message writes a lone recipient bare, so that its expression may give a list.
func (v Values) message(channel string, to []string, with any) Values {
	put(v, "channel", channel)
	putList(v, "to", to)
	if len(to) == 1 {
		v["to"] = to[0]
	}
	put(v, "with", with)
	return v
}
