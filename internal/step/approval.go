package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Limits on what a person attaches to a decision or a command.
const (
	MaxCommentBytes = 16 << 10
	MaxDataBytes    = 256 << 10
)

// IDSeparator joins a run's ID to what belongs to the run. Users' IDs lack it.
const IDSeparator = "~"

// approval outlives its wait, so that a late voter can be told who decided.
type approval struct {
	Seq  int    `json:"seq"`
	Path int    `json:"path,omitempty"`
	Node string `json:"node"`
	At   int64  `json:"at"`
	Due  int64  `json:"due,omitempty"`
	flow.Request
	Status flow.ApprovalStatus `json:"status"`
	Votes  []flow.Vote         `json:"votes,omitempty"`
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

func (s *State) applyToApproval(e *flow.Event) {
	if e.Type == flow.ApprovalRequested {
		at := e.At.UnixMilli()
		s.editPath(e.Branch, func(p *path) {
			p.await(asking, e)
			p.Approval = e.Seq
			s.approvals.put(s.stored, approvalKey(e.Seq), &approval{
				Seq: e.Seq, Path: p.ID, Node: e.Node, At: at, Due: p.Due, Request: *e.Approval, Status: flow.ApprovalOpen,
			})
		})
		return
	}
	a := s.approval(s.path(e.Branch).Approval)
	s.approvals.touch(s.stored, approvalKey(a.Seq))
	switch {
	case e.Type == flow.ApprovalClosed:
		a.Status = flow.ApprovalCancelled
	case e.Type == flow.DeadlinePassed:
		a.Status = flow.ApprovalExpired
	case e.Decision == flow.Reject:
		a.Status = flow.ApprovalRejected
	default:
		a.Status = flow.ApprovalApproved
	}
	if e.Type == flow.ApprovalDecided {
		a.Votes = append(a.Votes, flow.Vote{Actor: e.Actor, Decision: e.Decision, Comment: e.Comment, Data: e.Value, At: e.At})
	}
}

func (st *stepper) requestApproval(p *path, node *graph.Node) {
	sc := st.scope(p)
	assignees, badAssignees := st.assignees(sc, node.Approval)
	title, badTitle := sc.text("title", node.Approval.Title)
	with, badWith := sc.eval("with", node.With)
	if failure := cmp.Or(badAssignees, badTitle, badWith); failure != nil {
		st.raise(p, failure)
		return
	}
	st.wait(p, node, flow.Event{Type: flow.ApprovalRequested, ID: approvalID(st.ID, st.Seq+1), Approval: &flow.Request{
		Title: cmp.Or(title, node.Name), With: with, Assignees: assignees, AllowSelf: node.Approval.AllowSelf,
	}})
}

func (st *stepper) assignees(sc *scope, spec *graph.ApprovalSpec) ([]string, *flow.Failure) {
	value, failure := sc.eval("assignees", spec.Assignees)
	if failure != nil {
		return nil, failure
	}
	assignees, err := graph.ParseAssignees(value)
	switch {
	case err != nil:
		return nil, badExpression("assignees", err)
	case len(assignees) == 0:
		return nil, &flow.Failure{Kind: flow.FailureNoApprover, Message: "assignees: the list is empty"}
	case !spec.AllowSelf && slices.Equal(assignees, []string{"user:" + st.Starter}):
		return nil, &flow.Failure{
			Kind:    flow.FailureNoApprover,
			Message: "assignees: only the run's starter is left, and allow_self is not set",
		}
	}
	return assignees, nil
}

// Decide is a person's decision on an approval. Sending it again does nothing.
type Decide struct {
	Approval int
	Verdict  flow.Verdict
	Actor    flow.Actor
	Comment  string
	Data     json.RawMessage
}

func (in Decide) take(st *stepper) error {
	id, a := approvalID(st.ID, in.Approval), st.approval(in.Approval)
	if a == nil {
		return NoApproval(id)
	}
	if err := cmp.Or(MayDecide(&a.Request, st.Starter, in.Actor), in.checkSize()); err != nil {
		return err
	}
	switch {
	case a.Status == flow.ApprovalCancelled:
		return fmt.Errorf("%w: approval %q was cancelled", flow.ErrConflict, id)
	case a.Status == flow.ApprovalExpired:
		return fmt.Errorf("%w: the deadline of approval %q has passed", flow.ErrConflict, id)
	case a.Status == flow.ApprovalOpen:
		st.decide(st.path(a.Path), a, in)
	case a.Votes[0].Actor != in.Actor.Name || a.Votes[0].Decision != in.Verdict ||
		!jsonx.Equal(orNull(a.Votes[0].Data), orNull(in.Data)):
		return fmt.Errorf("%w: approval %q was already %s by %q", flow.ErrConflict, id, a.Status, a.Votes[0].Actor)
	}
	return nil
}

// MayDecide says why an actor may not decide a request, or returns nil.
func MayDecide(r *flow.Request, starter string, actor flow.Actor) error {
	switch {
	case actor.Name == "":
		return fmt.Errorf("%w decision: it names no actor", flow.ErrInvalid)
	case !slices.ContainsFunc(r.Assignees, actor.Matches):
		return fmt.Errorf("%w: %q is not among this approval's assignees", flow.ErrForbidden, actor.Name)
	case actor.Name == starter && !r.AllowSelf:
		return fmt.Errorf("%w: %q started this run, and cannot decide on it", flow.ErrForbidden, actor.Name)
	}
	return nil
}

func (in Decide) checkSize() error {
	if len(in.Data) > MaxDataBytes {
		return fmt.Errorf("data %w: the limit is %d KiB", flow.ErrTooLarge, MaxDataBytes>>10)
	}
	return checkComment(in.Comment)
}

func checkComment(comment string) error {
	if len(comment) > MaxCommentBytes {
		return fmt.Errorf("comment %w: the limit is %d KiB", flow.ErrTooLarge, MaxCommentBytes>>10)
	}
	return nil
}

func (st *stepper) decide(p *path, a *approval, in Decide) {
	st.revoke(p)
	st.emitOn(p, flow.Event{
		Type: flow.ApprovalDecided, ID: approvalID(st.ID, a.Seq),
		Actor: in.Actor.Name, Decision: in.Verdict, Comment: in.Comment, Value: in.Data,
	})
	if node := st.node(p); in.Verdict == flow.Reject && node.Approval.OnReject == nil {
		st.emitOn(p, flow.Event{Type: flow.NodeCompleted})
		st.end(flow.Event{Node: node.Name, Status: flow.Rejected, Message: "rejected by " + in.Actor.Name})
		return
	}
	result := struct {
		Actor   string          `json:"actor"`
		Comment string          `json:"comment"`
		Data    json.RawMessage `json:"data"`
		Votes   []flow.Vote     `json:"votes"`
	}{in.Actor.Name, in.Comment, orNull(in.Data), a.Votes}
	st.complete(p, outcome{result: encodeRow(&result), verdict: in.Verdict})
}
