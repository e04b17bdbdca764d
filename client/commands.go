package client

import (
	"context"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// The arguments of commands.
type (
	// Cancellation has the Actor who cancels a run, and a Comment.
	Cancellation = flow.Cancellation
	// Retrying has an Actor, an Incident (empty for all), Vars to assign first, and
	// a compatible Version to move the run to: a number, or flow.CurrentVersion.
	Retrying = flow.Retrying
	// Skipping has an Actor, an Incident (empty for all) and the node's Result.
	// With none, the variables that the node sets become null.
	Skipping = flow.Skipping
	// Signalling has a signal's Body, an Actor, and a Key that makes it safe to
	// send again.
	Signalling = flow.Signalling
	// Finishing has an Actor, and a call's Result or else its Error, which is
	// retried only with Retry.
	Finishing = flow.Finishing
)

// Cancel ends a run: no further call starts, and its approvals close. A call
// that is under way is recorded when it ends. A run that has ended in another
// way gives flow.ErrConflict.
func (c *Client) Cancel(ctx context.Context, id string, how Cancellation) (flow.Run, error) {
	return command(ctx, c, id, wire.Cancel, how)
}

// Retry takes up what an incident blocks. A call keeps its idempotency key, and
// one that had succeeded is not made again.
func (c *Client) Retry(ctx context.Context, id string, how Retrying) (flow.Run, error) {
	in, err := wire.Retry(how)
	if err == nil {
		err = c.engine.Retry(ctx, id, in.(step.Retry))
	}
	if err != nil {
		return flow.Run{}, err
	}
	return c.Run(ctx, id)
}

// Skip takes a blocked action, child run or timer for done.
func (c *Client) Skip(ctx context.Context, id string, how Skipping) (flow.Run, error) {
	return command(ctx, c, id, wire.Skip, how)
}

// Pause keeps a run from starting any more nodes. Calls under way finish, and
// decisions, signals and timers are still recorded. Its children go on.
func (c *Client) Pause(ctx context.Context, id, actor string) (flow.Run, error) {
	return command(ctx, c, id, pace, step.Pace{Change: flow.RunPaused, Actor: actor})
}

// Step lets a paused run start one more superstep. Unless the run needs someone
// for another reason, Wait returns once that has completed.
func (c *Client) Step(ctx context.Context, id, actor string) (flow.Run, error) {
	return command(ctx, c, id, pace, step.Pace{Change: flow.RunStepped, Actor: actor})
}

// Resume ends a pause.
func (c *Client) Resume(ctx context.Context, id, actor string) (flow.Run, error) {
	return command(ctx, c, id, pace, step.Pace{Change: flow.RunResumed, Actor: actor})
}

func pace(in step.Pace) (step.Input, error) { return in, wire.CheckActor(in.Actor) }

// Signal wakes the path that has waited longest for a signal of this name. With
// none, the run keeps it for the next.
func (c *Client) Signal(ctx context.Context, id, name string, how Signalling) error {
	in, err := wire.Signal(name, how)
	if err != nil {
		return err
	}
	return c.engine.Command(ctx, id, in)
}

// Finish ends a call by its tasks.CallbackToken. It gives flow.ErrConflict if
// the node no longer waits, also because the same callback has come before.
func (c *Client) Finish(ctx context.Context, token string, how Finishing) error {
	run, in, err := wire.Finish(token, how)
	if err != nil {
		return err
	}
	return c.engine.Command(ctx, run, in)
}

func command[T any](ctx context.Context, c *Client, id string, check func(T) (step.Input, error), how T) (flow.Run, error) {
	in, err := check(how)
	if err == nil {
		err = c.engine.Command(ctx, id, in)
	}
	if err != nil {
		return flow.Run{}, err
	}
	return c.Run(ctx, id)
}
