package flowtest

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

// As is the decision of a person in these groups, with no comment or data.
func As(name string, groups ...string) flow.Decision {
	return flow.Decision{Actor: flow.Actor{Name: name, Groups: groups}}
}

// Decide acts on the first open approval of a node, here or in a child run: it
// votes, returns, or changes who acts. To test a refusal, give the ID of
// [Run.Approval] to the [Run.Handle].
func (r *Run) Decide(node string, verdict flow.Verdict, d flow.Decision) {
	r.t.Helper()
	r.must(r.run.Decide(r.ctx(), r.Approval(node).ID, verdict, d))
}

// Approve is Decide with flow.Approve.
func (r *Run) Approve(node string, d flow.Decision) {
	r.t.Helper()
	r.Decide(node, flow.Approve, d)
}

// Reject is Decide with flow.Reject.
func (r *Run) Reject(node string, d flow.Decision) {
	r.t.Helper()
	r.Decide(node, flow.Reject, d)
}

// Outcome is what came of one item of a batch.
type Outcome struct {
	Node string
	Err  error
}

// DecideAll is a batch of every approval that is open now. A refusal is only that
// item's outcome. With flow.Handover, it gives d.To all the work of d.For.
func (r *Run) DecideAll(verdict flow.Verdict, d flow.Decision) (outcomes []Outcome) {
	r.t.Helper()
	for _, request := range r.run.Requests() {
		if request.Approval != nil {
			outcomes = append(outcomes, Outcome{request.Node, r.run.Decide(r.ctx(), request.ID, verdict, d)})
		}
	}
	r.must(nil)
	return outcomes
}

// Approval returns the approval on which Decide would act, with its seats and votes.
func (r *Run) Approval(node string) flow.ApprovalTask {
	r.t.Helper()
	for _, request := range r.run.Requests() {
		if request.Approval != nil && request.Node == node {
			return *request.Approval
		}
	}
	r.fail("node %q has no open approval", node)
	return flow.ApprovalTask{}
}

// Proxy lets one person act for another, from now for as long as d.
func (r *Run) Proxy(person, to string, d time.Duration) {
	r.t.Helper()
	r.must(r.run.SetProxy(flow.Proxy{Person: person, To: to, Until: r.run.Now().Add(d)}))
}

// Resubmit answers a return as the requester, with an object of the variables
// that change, or nil.
func (r *Run) Resubmit(input any) {
	r.t.Helper()
	r.must(r.run.Resubmit(r.ctx(), inproc.Resubmitting{Actor: r.requester(), Input: input}))
}

// Withdraw withdraws the run as the requester.
func (r *Run) Withdraw() {
	r.t.Helper()
	r.must(r.run.Withdraw(r.ctx(), inproc.Withdrawing{Actor: r.requester()}))
}

// requester is an admin for a run that has no starter.
func (r *Run) requester() flow.Actor {
	starter := r.State().Starter
	return flow.Actor{Name: starter, Admin: starter == ""}
}

// RequireAssignees requires that a node's approval waits for exactly these
// assignees now, in any order.
func (r *Run) RequireAssignees(node string, assignees ...string) {
	r.t.Helper()
	if got := r.Approval(node).Assignees; !slices.Equal(setOf(got), setOf(assignees)) {
		r.fail("%s waits for %q, want %q", node, got, assignees)
	}
}

// RequireInbox requires that the actor of [As] may vote now at exactly these
// nodes, in any order.
func (r *Run) RequireInbox(as flow.Decision, nodes ...string) {
	r.t.Helper()
	var got []string
	for _, request := range r.run.Inbox(as.Actor) {
		got = append(got, request.Node)
	}
	if !slices.Equal(setOf(got), setOf(nodes)) {
		r.fail("the inbox of %q holds %q, want %q", as.Actor.Name, got, nodes)
	}
}

// Notifications returns those of the run and of all above and below it, in order
// and each once. To make them fail, stand in for Action(flow.NotifyAction).
func (r *Run) Notifications() (sent []flow.Notification) {
	r.t.Helper()
	for _, c := range r.Calls(Action(flow.NotifyAction)) {
		if c.Attempt == 1 {
			var n flow.Notification
			r.must(json.Unmarshal(c.Input, &n))
			sent = append(sent, n)
		}
	}
	return sent
}

// RequireNotified requires that the notifications of a type have so far gone to
// exactly these recipients, in this order and this often.
func (r *Run) RequireNotified(kind flow.NotificationType, to ...string) {
	r.t.Helper()
	var got []string
	for _, n := range r.Notifications() {
		if n.Type == kind {
			got = append(got, n.To...)
		}
	}
	if !slices.Equal(got, to) {
		r.fail("%s went to %q, want %q", kind, got, to)
	}
}
