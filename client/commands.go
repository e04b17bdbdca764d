package client

import (
	"cmp"
	"context"

	"github.com/stride/stride/flow"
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
	vars, err := wire.Vars(how.Vars)
	if err != nil {
		return flow.Run{}, err
	}
	return c.command(ctx, id, how.Actor, step.Retry{Actor: how.Actor, Incident: how.Incident, Vars: vars})
}

// Skipping says what to skip.
type Skipping struct {
	Actor    string
	Incident string // empty for all that are open
	Result   any    // the node's `result`; with none, the variables that it sets become null
}

// Skip takes a blocked action, child run or timer for done.
func (c *Client) Skip(ctx context.Context, id string, how Skipping) (flow.Run, error) {
	result, err := wire.Value("result", how.Result)
	if err != nil {
		return flow.Run{}, err
	}
	return c.command(ctx, id, how.Actor, step.Skip{Actor: how.Actor, Incident: how.Incident, Result: result})
}

// Pause keeps a run from starting any more nodes. Calls under way finish, and
// decisions, signals and timers are still recorded. Its children go on.
func (c *Client) Pause(ctx context.Context, id, actor string) (flow.Run, error) {
	return c.command(ctx, id, actor, step.Pace{Change: flow.RunPaused, Actor: actor})
}

// Step lets a paused run start one more superstep. Wait returns once that has
// completed.
func (c *Client) Step(ctx context.Context, id, actor string) (flow.Run, error) {
	return c.command(ctx, id, actor, step.Pace{Change: flow.RunStepped, Actor: actor})
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context, id, actor string) (flow.Run, error) {
	return c.command(ctx, id, actor, step.Pace{Change: flow.RunResumed, Actor: actor})
}

// Signalling is a signal's content.
type Signalling struct {
	Body  any    // a JSON value, which the node sees as `result`
	Key   string // makes the signal safe to send again
	Actor string
}

// Signal wakes the path that has waited longest for a signal of this name. With
// none, the run keeps it for the next.
func (c *Client) Signal(ctx context.Context, id, name string, how Signalling) error {
	body, badBody := wire.Value("signal", how.Body)
	if err := cmp.Or(badBody, wire.CheckActor(how.Actor)); err != nil {
		return err
	}
	return c.engine.Command(ctx, id, step.Signal{Name: name, Body: body, Key: how.Key, Actor: how.Actor})
}

func (c *Client) command(ctx context.Context, id, actor string, in step.Input) (flow.Run, error) {
	if err := wire.CheckActor(actor); err != nil {
		return flow.Run{}, err
	}
	if err := c.engine.Command(ctx, id, in); err != nil {
		return flow.Run{}, err
	}
	return c.Run(ctx, id)
}
