package api

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

// This file keeps from an approver's token what step.Audience does not show.

func (c *call) audience(ctx context.Context, run string) (*step.Audience, error) {
	return c.engine.Audience(ctx, run, c.actor())
}

// redact sees the answer of every handler, so that none can forget it. A list of
// approvals needs nothing: it holds only those that ask the person, or copy them in.
func (c *call) redact(ctx context.Context, out any) error {
	if !c.isApprover() {
		return nil
	}
	switch out := out.(type) {
	case *answer[flow.Run]:
		if out.Body.Abridged {
			return nil
		}
		a, err := c.audience(ctx, out.Body.ID)
		if err != nil {
			return err
		}
		out.Body = a.Run(out.Body)
	case *answer[flow.ApprovalTask]:
		a, err := c.audience(ctx, out.Body.Run)
		if err != nil {
			return err
		}
		out.Body = a.Approval(out.Body)
	case *answer[flow.Page[flow.RunSummary]]:
		return c.engine.PublicSummaries(ctx, out.Body.Items)
	}
	return nil
}

// history reads one run's events for the caller. Handlers get none in another way.
type history struct {
	*call
	run  string
	view *step.Audience
}

func (c *call) history(run string) *history { return &history{call: c, run: run} }

func (h *history) page(ctx context.Context, paging client.Paging) (flow.Page[flow.Event], error) {
	page, err := h.client.Events(ctx, h.run, paging)
	for i := 0; i < len(page.Items) && err == nil; i++ {
		err = h.redact(ctx, &page.Items[i])
	}
	return page, err
}

// redact reads the run again for a newer event about an approval, a round or the
// end, since what the person is shown of those may have changed.
func (h *history) redact(ctx context.Context, e *flow.Event) (err error) {
	if !h.isApprover() {
		return nil
	}
	if h.view == nil || e.Seq > h.view.Seq() && (e.Approval != nil || e.Change != nil || e.Type == flow.RunResubmitted || e.Status != "") {
		if h.view, err = h.audience(ctx, h.run); err != nil {
			return err
		}
	}
	*e = h.view.Event(e)
	return nil
}

// overOwnInput lays an approver's changes over the input as they see it. A value
// that a node has put in its place could otherwise come back in an error, or be
// submitted in their name unseen.
func (c *call) overOwnInput(ctx context.Context, id string, changes json.RawMessage) (json.RawMessage, error) {
	members, err := jsonx.Members(changes)
	if !c.isApprover() || err != nil && jsonx.Kind(changes) != "null" {
		return changes, nil // Resubmit says what is wrong with them
	}
	run, err := c.client.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	a, err := c.audience(ctx, id)
	if err != nil {
		return nil, err
	}
	input := a.Overwritten(run.Vars)
	maps.Copy(input, members)
	return jsonx.Object(input), nil
}
