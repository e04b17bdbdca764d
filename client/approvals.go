package client

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// Decide does what a verdict says about an approval. It gives flow.ErrForbidden
// if that is not the actor's to do, and flow.ErrConflict, naming who decided, if
// the approval is settled. A vote may be sent again.
func (c *Client) Decide(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision) error {
	return c.decide(ctx, approvalID, verdict, d, c.principals(ctx, d))
}

// DecideAndWait is Decide, and then Wait for the approval's run, in fewer round
// trips. If ctx ends during the wait, the decision stands.
func (c *Client) DecideAndWait(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision) (flow.Run, error) {
	run, in, err := wire.Decide(approvalID, verdict, d)
	if err != nil {
		return flow.Run{}, err
	}
	return c.engine.DecideAndWait(ctx, engine.Decision{Decide: in, Run: run, FindPrincipals: c.principals(ctx, d)})
}

func (c *Client) principals(ctx context.Context, d flow.Decision) func() ([]step.Principal, error) {
	return func() ([]step.Principal, error) { return c.engine.Store.Auth.Principals(ctx, wire.Actor(d.Actor).Name) }
}

func (c *Client) decide(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision, principals func() ([]step.Principal, error)) error {
	run, in, err := wire.Decide(approvalID, verdict, d)
	if err != nil {
		return err
	}
	return c.engine.Decide(ctx, engine.Decision{Decide: in, Run: run, FindPrincipals: principals})
}

// Approve is Decide with flow.Approve.
func (c *Client) Approve(ctx context.Context, approvalID string, d flow.Decision) error {
	return c.Decide(ctx, approvalID, flow.Approve, d)
}

// Reject is Decide with flow.Reject.
func (c *Client) Reject(ctx context.Context, approvalID string, d flow.Decision) error {
	return c.Decide(ctx, approvalID, flow.Reject, d)
}

// MaxBatch is the most approvals that one DecideAll takes.
const MaxBatch = 1000

const batchConcurrency = 64

// Outcome is what came of one item of a batch.
type Outcome struct {
	ID  string
	Err error
}

// DecideAll is Decide on many approvals, each on its own. The outcomes are in
// the order of the IDs. A batch of votes is safe to send again.
func (c *Client) DecideAll(ctx context.Context, approvalIDs []string, verdict flow.Verdict, d flow.Decision) ([]Outcome, error) {
	if len(approvalIDs) > MaxBatch {
		return nil, fmt.Errorf("batch %w: the limit is %d items", flow.ErrTooLarge, MaxBatch)
	}
	principals := sync.OnceValues(c.principals(ctx, d))
	// The items of one run go one after another, or they would only race.
	outcomes, byRun := make([]Outcome, len(approvalIDs)), map[string][]*Outcome{}
	for i, id := range approvalIDs {
		run, _, _ := step.SplitApprovalID(id) // decide reports a bad one
		outcomes[i].ID, byRun[run] = id, append(byRun[run], &outcomes[i])
	}
	var deciders errgroup.Group
	deciders.SetLimit(batchConcurrency)
	for _, items := range byRun {
		deciders.Go(func() error {
			for _, item := range items {
				item.Err = c.decide(ctx, item.ID, verdict, d, principals)
			}
			return nil
		})
	}
	return outcomes, deciders.Wait()
}

// Resubmitting has the Actor, a Comment, and as Input an object of the
// variables that change.
type Resubmitting = flow.Resubmitting

// Resubmit opens a new round of a run that was returned to its requester: its
// input is checked again, and it goes on from `start`.
func (c *Client) Resubmit(ctx context.Context, id string, how Resubmitting) (flow.Run, error) {
	return command(ctx, c, id, wire.Resubmit, how)
}

// Withdrawing has the Actor and a Comment.
type Withdrawing = flow.Withdrawing

// Withdraw cancels a run for its requester. It gives flow.ErrConflict unless the
// run or a child is at an approval or with its requester, so of a withdrawal and
// the last approval only one succeeds.
func (c *Client) Withdraw(ctx context.Context, id string, how Withdrawing) (flow.Run, error) {
	in, err := wire.Withdraw(how)
	if err == nil {
		err = in.Through(durableRuns{ctx, c}, id)
	}
	if err != nil {
		return flow.Run{}, err
	}
	return c.Run(ctx, id)
}

// durableRuns is step.Runs for one call of the client's.
type durableRuns struct {
	ctx    context.Context
	client *Client
}

func (d durableRuns) Command(id string, in step.Input) error {
	return d.client.engine.Command(d.ctx, id, in)
}

func (d durableRuns) WaitingOn(id string) ([]flow.Wait, error) {
	run, err := d.client.Run(d.ctx, id)
	return run.WaitingOn, err
}
