package step

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// Mail is a report for another run, or for this one's next step. It goes with the
// plan that holds it, and is dropped if there is no such run.
type Mail struct {
	To     string
	Report Report
}

// Child asks for a child run, of its workflow's current version.
type Child struct {
	ID       string          `json:"id"`
	Workflow string          `json:"workflow"`
	Input    json.RawMessage `json:"input,omitempty"`
	Starter  string          `json:"starter,omitempty"` // the parent's, who cannot approve here either
	// Key stands in for a nonce, so that a child which an operator's retry starts
	// again makes its calls under the same idempotency keys.
	Key string `json:"key"`
}

func childID(parent string, n int) string { return parent + IDSeparator + "c" + strconv.Itoa(n) }

// Ancestors returns the IDs of the runs above a run, nearest first.
func Ancestors(id string) (ids []string) {
	for i := strings.LastIndex(id, IDSeparator); i >= 0; i = strings.LastIndex(id, IDSeparator) {
		id = id[:i]
		ids = append(ids, id)
	}
	return ids
}

func (st *stepper) child(p *path, node *graph.Node, with json.RawMessage) *Child {
	return &Child{ID: childID(st.ID, p.Child), Workflow: node.Workflow, Input: with, Starter: st.Starter, Key: st.visitKey(p)}
}

// StartChild is the input that starts a task's child.
func (t *Task) StartChild() Start {
	c := t.Child
	origin := flow.Origin{ID: c.ID, Nonce: Nonce(c.Key), Parent: Ancestors(c.ID)[0], ParentBranch: t.Path}
	return Start{Origin: origin, Starter: c.Starter, Input: c.Input}
}

// ChildRefused is the report on a task whose child's start was refused.
func (t *Task) ChildRefused(refusal error) Report {
	failure := &flow.Failure{Kind: flow.FailureInput, Message: refusal.Error()}
	if errors.Is(refusal, flow.ErrNotFound) {
		// A route can read the message, so it is the same on every runtime.
		failure.Kind = flow.FailureNoWorkflow
		failure.Message = fmt.Sprintf("workflow %q not found: publish it, or give it to an in-process run", t.Child.Workflow)
	} else if errors.Is(refusal, flow.ErrTooLarge) {
		failure.Kind = flow.FailureLimit
	}
	return Report{TaskID: t.TaskID, Node: t.Node, Failure: failure}
}

// withdrawal is what each run above a withdrawn one records of that.
type withdrawal struct {
	Actor   string `json:"actor,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// tellParent reports a run's end.
func (st *stepper) tellParent(end *flow.Event) {
	if st.Parent == "" {
		return
	}
	report := Report{TaskID: TaskID{Path: st.ParentBranch}, Child: st.ID, Result: st.output(st.visible(mainPath))}
	if st.Final != flow.Completed {
		message := cmp.Or(st.Message, fmt.Sprintf("the run of %q ended as %s", st.Workflow, st.Final))
		report.Result, report.Failure = nil, &flow.Failure{Kind: flow.FailureKind(st.Final), Message: message, Body: report.Result}
	}
	if st.wasWithdrawn() {
		report.Withdrawn = &withdrawal{end.Actor, end.Comment}
	}
	st.plan.Mail = append(st.plan.Mail, Mail{st.Parent, report})
}

func (st *stepper) takeChildEnd(p *path, r *Report) {
	switch {
	case p == nil || p.Phase != nesting || childID(st.ID, p.Child) != r.Child: // it was cancelled
	case r.Withdrawn != nil: // the request is the whole family's
		st.withdraw(*r.Withdrawn)
	case r.Failure != nil:
		st.giveUp(p, st.node(p), flow.Event{Type: flow.NodeFailed, ID: r.Child, Error: r.Failure})
	default:
		st.complete(p, outcome{result: r.Result})
	}
}

func (st *stepper) dismiss() {
	if st.Final == "" && st.Closing == nil {
		st.end(flow.Event{Status: flow.Cancelled, Message: "its parent no longer waits for it"})
	}
}

// ChildIDs returns the IDs of all the children that the run has asked for.
func (h *Head) ChildIDs() []string {
	ids := make([]string, h.Children)
	for i := range ids {
		ids[i] = childID(h.ID, i+1)
	}
	return ids
}
