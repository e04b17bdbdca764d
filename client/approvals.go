package client

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/wire"
)

// Approve approves. It gives flow.ErrForbidden if the approval is not the
// actor's to decide, and flow.ErrConflict if someone or something else has
// settled it. The same decision may be sent again.
func (c *Client) Approve(ctx context.Context, approvalID string, d flow.Decision) error {
	return c.decide(ctx, approvalID, flow.Approve, d)
}

// Reject rejects, on the same terms as Approve.
func (c *Client) Reject(ctx context.Context, approvalID string, d flow.Decision) error {
	return c.decide(ctx, approvalID, flow.Reject, d)
}

func (c *Client) decide(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision) error {
	run, seq, badID := step.SplitApprovalID(approvalID)
	data, badData := wire.Value("data", d.Data)
	if err := cmp.Or(badID, badData, wire.CheckActor(d.Actor.Name)); err != nil {
		return err
	}
	in := step.Decide{Approval: seq, Verdict: verdict, Actor: d.Actor, Comment: d.Comment, Data: data}
	return c.engine.Command(ctx, run, in, step.ApprovalField(seq))
}

// Approval returns one approval, open or settled.
func (c *Client) Approval(ctx context.Context, id string) (flow.ApprovalTask, error) {
	found, err := c.readApprovals(ctx, []string{id})
	if err == nil && len(found) == 0 {
		err = step.NoApproval(id)
	}
	if err != nil {
		return flow.ApprovalTask{}, err
	}
	return found[0], nil
}

// ApprovalFilter selects open approvals. An empty field selects all.
type ApprovalFilter struct {
	Run   string     // its children's too; they come as one page
	Actor flow.Actor // those that this person may decide
	Paging
}

// Approvals lists open approvals, newest first. A page may be short, or empty,
// and still have a Next.
func (c *Client) Approvals(ctx context.Context, filter ApprovalFilter) (page flow.Page[flow.ApprovalTask], err error) {
	if filter.Run != "" {
		page.Items, err = c.runApprovals(ctx, filter.Run)
	} else {
		page, err = c.inbox(ctx, filter)
	}
	page.Items = slices.DeleteFunc(append([]flow.ApprovalTask{}, page.Items...), func(a flow.ApprovalTask) bool {
		return a.Status != flow.ApprovalOpen || filter.Actor.Name != "" && step.MayDecide(&a.Request, a.Starter, filter.Actor) != nil
	})
	return page, err
}

func (c *Client) runApprovals(ctx context.Context, run string) ([]flow.ApprovalTask, error) {
	state, err := c.engine.Read(ctx, run)
	if err != nil {
		return nil, err
	}
	approvals, err := state.OpenApprovals()
	view, _ := state.Run() // it has every record
	for _, wait := range view.WaitingOn {
		if wait.Kind == flow.WaitChild && err == nil {
			var more []flow.ApprovalTask
			if more, err = c.runApprovals(ctx, wait.ID); errors.Is(err, flow.ErrNotFound) {
				err = nil // it is about to start
			}
			approvals = append(approvals, more...)
		}
	}
	return approvals, err
}

func (c *Client) inbox(ctx context.Context, filter ApprovalFilter) (page flow.Page[flow.ApprovalTask], err error) {
	lists := []string{step.OpenApprovals}
	if actor := filter.Actor; actor.Name != "" {
		lists = []string{step.Inbox("user:" + actor.Name)}
		for _, group := range actor.Groups {
			lists = append(lists, step.Inbox("group:"+group))
		}
	}
	ids, err := c.list(ctx, lists, filter.Paging)
	if err != nil {
		return page, err
	}
	page.Next = ids.Next
	page.Items, err = c.readApprovals(ctx, ids.Items)
	return page, err
}

// readApprovals leaves out those that do not exist.
func (c *Client) readApprovals(ctx context.Context, ids []string) (found []flow.ApprovalTask, err error) {
	parts, seqs := make([]store.Part, len(ids)), make([]int, len(ids))
	for i, id := range ids {
		if parts[i].Run, seqs[i], err = step.SplitApprovalID(id); err != nil {
			return nil, err
		}
		parts[i].Fields = []string{step.ApprovalField(seqs[i])}
	}
	states, err := c.engine.ReadParts(ctx, parts)
	if err != nil {
		return nil, err
	}
	for i, state := range states {
		if state == nil {
			continue
		}
		if approval, err := state.Approval(seqs[i]); err == nil {
			found = append(found, approval)
		} else if !errors.Is(err, flow.ErrNotFound) {
			return nil, err
		}
	}
	return found, nil
}
