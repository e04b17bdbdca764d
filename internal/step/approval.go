package step

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
)

// IDSeparator joins a run's ID to what belongs to the run. Users' IDs lack it.
const IDSeparator = "~"

// approval outlives its wait, so that a late voter can be told who decided.
type approval struct {
	Seq  int    `json:"seq"`
	Path int    `json:"path,omitempty"`
	Node string `json:"node"`
	At   int64  `json:"at"`
	flow.Request
	Status flow.ApprovalStatus `json:"status"`
	// Changed holds the seats once they differ from those that the request gives.
	Changed   seats       `json:"seats,omitempty"`
	Escalated []string    `json:"escalated,omitempty"`
	Others    []string    `json:"others,omitempty"` // whom acts have named, or who made them
	Gave      []string    `json:"gave,omitempty"`   // who has given a seat away
	Votes     []flow.Vote `json:"votes,omitempty"`
	Barred    string      `json:"barred,omitempty"` // the starter, if named here and not allowed to decide
}

func approvalID(run string, seq int) string { return run + IDSeparator + strconv.Itoa(seq) }

// SplitApprovalID returns the run of an approval, and its number in that run.
func SplitApprovalID(id string) (run string, seq int, err error) {
	i := strings.LastIndex(id, IDSeparator)
	seq, err = strconv.Atoi(id[i+1:])
	if i < 1 || err != nil || approvalID(id[:i], seq) != id {
		return "", 0, NoApproval(id)
	}
	return id[:i], seq, nil
}

// NoApproval is the error for an approval that does not exist.
func NoApproval(id string) error { return fmt.Errorf("approval %q %w", id, flow.ErrNotFound) }

func (s *State) approval(seq int) *approval { return s.approvals.get(s.stored, approvalKey(seq)) }

// User is the assignee that names one person.
func User(name string) string { return "user:" + name }

// involves reports whether an actor was ever asked, copied in, or acted.
func (a *approval) involves(actor flow.Actor) bool {
	return slices.ContainsFunc(slices.Concat(a.Assignees, a.CC, a.Escalated, a.Others), Who{Actor: actor}.matches)
}

// waitingFor lists the assignees who may act now.
func (a *approval) waitingFor() (assignees []string) {
	if a.Status != flow.ApprovalOpen {
		return nil
	}
	for _, seat := range a.seats() {
		if seat.Status == flow.SeatOpen {
			assignees = addNew(assignees, occupant(&seat))
		}
	}
	return slices.DeleteFunc(addNew(assignees, a.Escalated...), a.shutsOut)
}

func (a *approval) shutsOut(assignee string) bool {
	return assignee == a.Barred || a.hasVoted(assignee)
}

func addNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (s *State) applyRequest(e *flow.Event) {
	a := &approval{Seq: e.Seq, Path: e.Branch, Node: e.Node, At: e.At.UnixMilli(), Request: *e.Approval, Status: flow.ApprovalOpen}
	bar := func(assignees []string) {
		if i := slices.IndexFunc(assignees, func(who string) bool { return a.barsSelf(s.Starter, who) }); i >= 0 {
			a.Barred = assignees[i]
		}
	}
	bar(a.Assignees)
	for _, rung := range a.Escalations {
		bar(rung.Assignees)
	}
	s.approvals.put(s.stored, approvalKey(e.Seq), a)
	s.editPath(e.Branch, func(p *path) {
		p.await(asking, e)
		p.Approval = e.Seq
	})
}

func (s *State) applyToApproval(e *flow.Event) {
	a := s.approval(s.path(e.Branch).Approval)
	s.approvals.touch(s.stored, approvalKey(a.Seq))
	switch e.Type {
	case flow.ApprovalClosed:
		a.Status = flow.ApprovalCancelled
	case flow.DeadlinePassed:
		a.Status = flow.ApprovalExpired
	case flow.ApprovalReminded, flow.ApprovalEscalated:
		for _, rung := range a.Escalations[:e.Change.Rungs] {
			a.Escalated = addNew(a.Escalated, rung.Assignees...)
		}
		a.Escalations, a.RemindAt = a.Escalations[e.Change.Rungs:], e.Change.Remind
		s.editPath(e.Branch, func(p *path) {
			if p.Dispatch, p.Due = 0, 0; e.Due != nil {
				p.dispatch(e)
			}
		})
	default:
		a.applyAct(e)
	}
}

func (a *approval) applyAct(e *flow.Event) {
	c := e.Change
	a.Changed, a.Status = c.Seats, cmp.Or(c.Status, a.Status)
	if a.Others = addNew(a.Others, User(e.Actor)); c.To != "" {
		a.Others = addNew(a.Others, c.To)
	}
	if e.Decision == flow.Transfer || e.Decision == flow.Handover {
		a.Gave = addNew(a.Gave, e.Actor, cmp.Or(c.For, e.Actor))
	}
	if e.Decision == flow.Handover {
		if i := slices.Index(a.Escalated, User(c.For)); i >= 0 {
			a.Escalated = addNew(slices.Concat(a.Escalated[:i], a.Escalated[i+1:]), c.To)
		}
		a.Escalations = slices.Clone(a.Escalations)
		for i, rung := range a.Escalations {
			if j := slices.Index(rung.Assignees, User(c.For)); j >= 0 {
				a.Escalations[i].Assignees = slices.Replace(slices.Clone(rung.Assignees), j, j+1, c.To)
			}
		}
	}
	if e.Type != flow.ApprovalChanged {
		a.Votes = append(a.Votes, flow.Vote{
			Actor: e.Actor, For: c.For, Seat: c.Seat, Decision: e.Decision, Opinion: e.Type == flow.ApprovalAdvised,
			Comment: e.Comment, Data: e.Value, At: e.At,
		})
	}
}

func (st *stepper) requestApproval(p *path, node *graph.Node) {
	request, failure := st.buildRequest(p, node)
	if failure == nil {
		if _, lack := (&approval{Request: request}).tally(initialSeats(&request), st.Starter); lack != "" {
			failure = &flow.Failure{Kind: flow.FailureNoApprover, Message: "assignees: " + lack}
		}
	}
	if failure != nil {
		st.raise(p, failure)
		return
	}
	st.wait(p, flow.Event{Type: flow.ApprovalRequested, ID: approvalID(st.ID, st.Seq+1), Approval: &request, Due: nextAlarm(&request)})
	a := st.approval(p.Approval)
	st.tell(a, flow.Notification{Type: flow.NotifyRequested, To: a.waitingFor()})
	st.tell(a, flow.Notification{Type: flow.NotifyCopied, To: a.CC})
}

func (st *stepper) buildRequest(p *path, node *graph.Node) (flow.Request, *flow.Failure) {
	sc, spec := st.scope(p), node.Approval
	r := flow.Request{Form: spec.FormJSON, Rule: cmp.Or(flow.Rule(spec.Rule), flow.RuleAny), Quorum: spec.Quorum, AllowSelf: spec.AllowSelf}
	var bad [6]*flow.Failure
	r.Assignees, bad[0] = sc.assignees("assignees", spec.Assignees)
	r.Title, bad[1] = sc.text("title", spec.Title)
	r.With, bad[2] = sc.eval("with", node.With)
	r.CC, bad[3] = sc.assignees("cc", spec.CC)
	r.Deadline, bad[4] = st.deadline(p, node)
	r.RemindAt, bad[5] = st.nextReminder(p, spec)
	r.Title, r.CC = cmp.Or(r.Title, node.Name), addNew(nil, r.CC...)
	for _, rung := range spec.Escalate {
		at, badTime := st.dueAfter(p, "escalate: after", rung.After)
		assignees, badAssignees := sc.assignees("escalate: assignees", rung.Assignees)
		if failure := cmp.Or(badTime, badAssignees); failure != nil {
			return r, failure
		}
		r.Escalations = append(r.Escalations, flow.Rung{At: at, Assignees: assignees})
	}
	slices.SortStableFunc(r.Escalations, func(a, b flow.Rung) int { return a.At.Compare(b.At) })
	return r, cmp.Or(bad[:]...)
}

func (sc *scope) assignees(field string, t *expr.Template) ([]string, *flow.Failure) {
	value, failure := sc.eval(field, t)
	if value == nil {
		return nil, failure
	}
	assignees, err := graph.ParseAssignees(value)
	if err != nil {
		return nil, badExpression(field, err)
	}
	return assignees, nil
}
