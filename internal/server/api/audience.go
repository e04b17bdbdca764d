package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

// This file keeps from an approver's token what step.Audience does not show.

func (c *call) audience(ctx context.Context, run string) (*step.Audience, error) {
	return c.engine.Audience(ctx, run, c.actor())
}

// redact sees the answer of every handler, so that none can forget it.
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
	case *answer[flow.Page[flow.ApprovalTask]]:
		return c.fillInInputs(ctx, out.Body.Items)
	case *answer[flow.Page[flow.RunSummary]]:
		return c.engine.PublicSummaries(ctx, out.Body.Items)
	}
	return nil
}

// runsReadAtOnce bounds the runs that one list has in memory.
const runsReadAtOnce = 8

// fillInInputs is all that a list of approvals needs: it holds only those that
// ask the person, or copy them in.
func (c *call) fillInInputs(ctx context.Context, list []flow.ApprovalTask) error {
	byRun := map[string][]*flow.ApprovalTask{}
	for i, task := range list {
		if task.With == nil {
			byRun[task.Run] = append(byRun[task.Run], &list[i])
		}
	}
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runsReadAtOnce)
	for run, tasks := range byRun {
		readers.Go(func() error {
			a, err := c.audience(ctx, run)
			if errors.Is(err, flow.ErrNotFound) { // it has expired just now
				return nil
			} else if err != nil {
				return err
			}
			for _, task := range tasks {
				*task = a.Approval(*task)
			}
			return nil
		})
	}
	return readers.Wait()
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

// resubmit lays an approver's changes over the input as they see it. A value that
// a node has put in its place could otherwise come back in an error, or be
// submitted in their name unseen.
func (c *call) resubmit(ctx context.Context, id string, how resubmitting) (flow.Run, error) {
	send := func(input json.RawMessage) (flow.Run, error) {
		return c.client.Resubmit(ctx, id, client.Resubmitting{Actor: c.actor(), Comment: how.Comment, Input: input})
	}
	changes, err := jsonx.Members(how.Input)
	if !c.isApprover() || err != nil && jsonx.Kind(how.Input) != "null" {
		return send(how.Input) // Resubmit says what is wrong with it
	}
	run, err := c.client.Run(ctx, id)
	if err != nil {
		return flow.Run{}, err
	}
	a, err := c.audience(ctx, id)
	if err != nil {
		return flow.Run{}, err
	}
	input := a.Overwritten(run.Vars)
	maps.Copy(input, changes)
	if run, err = send(jsonx.Object(input)); errors.Is(err, flow.ErrInvalid) && !a.IsRequester() { // a schema's faults quote values
		err = fmt.Errorf("%w input: run %q has its input from a parent, so resubmit it as it is; if that is refused, an admin who tries is told why", flow.ErrInvalid, id)
	}
	return run, err
}
