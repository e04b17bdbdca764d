package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
)

// Approval returns one approval, open or settled.
func (c *Client) Approval(ctx context.Context, id string) (flow.ApprovalTask, error) {
	found, err := c.readApprovals(ctx, []string{id}, nil)
	if err == nil && len(found) == 0 {
		run, _, _ := step.SplitApprovalID(id) // readApprovals has checked it
		if _, err = c.engine.Store.Archive.ReadArchived(ctx, run); err == nil || errors.Is(err, flow.ErrNotFound) {
			err = step.NoApproval(id)
		}
	}
	if err != nil {
		return flow.ApprovalTask{}, err
	}
	return found[0], nil
}

// Box is one of a person's lists of approvals.
type Box string

// The boxes. What a person has started is listed by Runs.
const (
	Waiting Box = "waiting" // open ones on which they may vote now, as a proxy too
	Decided Box = "decided"
	Copied  Box = "copied"
)

// ApprovalFilter selects approvals. The zero value selects all that are open.
type ApprovalFilter struct {
	Run   string // its open approvals and its children's, as one page
	Actor flow.Actor
	Box   Box // of the Actor; Waiting if empty
	Paging
}

// Approvals lists approvals, newest first. A page may be short, or empty, and
// still have a Next.
func (c *Client) Approvals(ctx context.Context, filter ApprovalFilter) (page flow.Page[flow.ApprovalTask], err error) {
	who, err := c.who(ctx, filter.Actor)
	if err != nil {
		return page, err
	}
	lists, keep, err := filter.source(who)
	if err != nil {
		return page, err
	}
	if filter.Run != "" {
		page.Items, err = c.runApprovals(ctx, filter.Run, keep, []flow.ApprovalTask{})
		return page, err
	}
	ids, err := c.list(ctx, lists, filter.Paging)
	if err == nil {
		page.Next = ids.Next
		page.Items, err = c.readApprovals(ctx, ids.Items, keep)
	}
	return page, err
}

func (c *Client) who(ctx context.Context, actor flow.Actor) (who step.Who, err error) {
	if who.Actor = wire.Actor(actor); who.Name != "" {
		who.Principals, err = c.engine.Store.Auth.Principals(ctx, who.Name)
	}
	return who, err
}

// approvalTest says whether to keep an approval. nil keeps all.
type approvalTest func(state *step.State, seq int, task *flow.ApprovalTask) bool

// source returns the lists that hold what the filter selects, and perhaps more.
func (f *ApprovalFilter) source(who step.Who) (lists []string, keep approvalTest, err error) {
	assignees := []string{step.User(who.Name)}
	for _, group := range who.Groups {
		assignees = append(assignees, "group:"+group)
	}
	list := step.Inbox
	switch waiting := f.Box == "" || f.Box == Waiting; {
	case !waiting && f.Box != Decided && f.Box != Copied:
		return nil, nil, fmt.Errorf("%w box %.40q: it must be waiting, decided or copied", flow.ErrInvalid, f.Box)
	case !waiting && (who.Name == "" || f.Run != ""):
		return nil, nil, fmt.Errorf("%w box %q: it needs an actor, and takes no run", flow.ErrInvalid, f.Box)
	case who.Name == "":
		return []string{step.OpenApprovals}, func(_ *step.State, _ int, a *flow.ApprovalTask) bool { return a.Status == flow.ApprovalOpen }, nil
	case f.Box == Decided:
		list = step.Decided
	case f.Box == Copied:
		list = step.Copied
	default:
		keep = func(state *step.State, seq int, _ *flow.ApprovalTask) bool { return state.MayDecide(seq, who) }
		for _, principal := range who.Principals {
			assignees = append(assignees, step.User(principal.Name))
		}
	}
	for _, assignee := range assignees {
		lists = append(lists, list(assignee))
	}
	return lists, keep, nil
}

func (c *Client) runApprovals(ctx context.Context, run string, keep approvalTest, found []flow.ApprovalTask) ([]flow.ApprovalTask, error) {
	state, err := c.engine.Store.Runs.Read(ctx, run)
	if err != nil {
		return found, err
	}
	view, err := state.Run()
	for i := 0; i < len(view.WaitingOn) && err == nil; i++ {
		switch wait := view.WaitingOn[i]; wait.Kind {
		case flow.WaitApproval:
			_, seq, _ := step.SplitApprovalID(wait.ID)
			found, err = appendApproval(found, state, seq, keep)
		case flow.WaitChild:
			if found, err = c.runApprovals(ctx, wait.ID, keep, found); errors.Is(err, flow.ErrNotFound) {
				err = nil // it is about to start
			}
		}
	}
	return found, err
}

// readApprovals leaves out those that do not exist.
func (c *Client) readApprovals(ctx context.Context, ids []string, keep approvalTest) (found []flow.ApprovalTask, err error) {
	parts, seqs := make([]store.Part, len(ids)), make([]int, len(ids))
	for i, id := range ids {
		if parts[i].Run, seqs[i], err = step.SplitApprovalID(id); err != nil {
			return nil, err
		}
		parts[i].Fields = []string{step.ApprovalField(seqs[i])}
	}
	states, err := c.engine.Store.Archive.FindParts(ctx, parts)
	found = make([]flow.ApprovalTask, 0, len(ids))
	for i := 0; i < len(states) && err == nil; i++ {
		if states[i] != nil {
			found, err = appendApproval(found, states[i], seqs[i], keep)
		}
	}
	return found, err
}

func appendApproval(found []flow.ApprovalTask, state *step.State, seq int, keep approvalTest) ([]flow.ApprovalTask, error) {
	task, err := state.Approval(seq)
	if errors.Is(err, flow.ErrNotFound) {
		return found, nil
	}
	if err == nil && (keep == nil || keep(state, seq, &task)) {
		found = append(found, task)
	}
	return found, err
}
