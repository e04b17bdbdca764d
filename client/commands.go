package client

import (
	"context"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/wire"
)

// Cancellation says who cancels a run, and why. Both go in its history.
type Cancellation struct {
	Actor   string
	Comment string
}

// Cancel ends a run: no further call starts, and its approvals close. A call
// that is under way is recorded when it ends. A run that has ended in another
// way gives flow.ErrConflict.
func (c *Client) Cancel(ctx context.Context, id string, how Cancellation) (flow.Run, error) {
	return c.command(ctx, id, how.Actor, step.Cancel{Actor: how.Actor, Comment: how.Comment})
}

// Retrying says what to retry.
type Retrying struct {
	Actor    string
	Incident string // empty for all that are open
	Vars     any    // an object of variables to assign first
}

// Retry takes up what an incident blocks. A call keeps its idempotency key, and
// one that had succeeded is not made again.
func (c *Client) Retry(ctx context.Context, id string, how Retrying) (flow.Run, error) {
	retry := step.Retry{Actor: how.Actor, Incident: how.Incident}
	vars, err := wire.Value("vars", how.Vars)
	if err != nil {
		return flow.Run{}, err
	}
	if vars != nil && string(vars) != "null" {
		if retry.Vars, err = (*graph.Schema)(nil).Apply(vars); err != nil {
			return flow.Run{}, fmt.Errorf("%w vars: %w", flow.ErrInvalid, err)
		}
	}
	return c.command(ctx, id, how.Actor, retry)
}

// Skipping says what to skip.
type Skipping struct {
	Actor    string
	Incident string // empty for all that are open
	Result   any    // the node's `result`; with none, the variables that it sets become null
}

// Skip takes a blocked action or timer for done.
func (c *Client) Skip(ctx context.Context, id string, how Skipping) (flow.Run, error) {
	result, err := wire.Value("result", how.Result)
	if err != nil {
		return flow.Run{}, err
	}
	return c.command(ctx, id, how.Actor, step.Skip{Actor: how.Actor, Incident: how.Incident, Result: result})
}

func (c *Client) command(ctx context.Context, id, actor string, in step.Input) (flow.Run, error) {
	if err := engine.CheckActor(actor); err != nil {
		return flow.Run{}, err
	}
	if err := c.engine.Command(ctx, id, in); err != nil {
		return flow.Run{}, err
	}
	return c.Run(ctx, id)
}
