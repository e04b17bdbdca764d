package inproc

import (
	"context"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/wire"
)

// The arguments of commands, which are the same types as in package client.
type (
	// Cancellation has the Actor who cancels a run, and a Comment.
	Cancellation = wire.Cancellation
	// Retrying has an Actor, an Incident (empty for all) and Vars to assign first.
	Retrying = wire.Retrying
	// Skipping has an Actor, an Incident (empty for all) and the node's Result.
	Skipping = wire.Skipping
	// Signalling has a signal's Body, an Actor, and a Key that makes it
	// safe to send again.
	Signalling = wire.Signalling
)

// Approve approves a request of the run or of a child. It gives flow.ErrForbidden
// if that is not the actor's to decide, and flow.ErrConflict if it is settled.
//
// Like every command, it returns at once on a streaming run. On any other it then
// waits as [Run.Wait] does; if ctx ends meanwhile, the command stands.
func (r *Run) Approve(ctx context.Context, approvalID string, d flow.Decision) error {
	return r.decide(ctx, approvalID, flow.Approve, d)
}

// Reject rejects, on the same terms as Approve.
func (r *Run) Reject(ctx context.Context, approvalID string, d flow.Decision) error {
	return r.decide(ctx, approvalID, flow.Reject, d)
}

func (r *Run) decide(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision) error {
	id, in, err := wire.Decide(approvalID, verdict, d)
	if err != nil {
		return err
	}
	target := r
	if id != r.ID() {
		if target, err = r.Child(id); err != nil {
			return step.NoApproval(approvalID)
		}
	}
	return target.command(ctx, in)
}

// Signal wakes the path that has waited longest for the signal, or keeps it for
// the next that does. To signal a child run, use its own handle.
func (r *Run) Signal(ctx context.Context, name string, how Signalling) error {
	in, err := wire.Signal(name, how)
	if err != nil {
		return err
	}
	return r.command(ctx, in)
}

// Cancel ends the run and its children. No further call starts; one that is under
// way sees its context end, and is recorded when it returns.
func (r *Run) Cancel(ctx context.Context, how Cancellation) error {
	return checked(ctx, r, wire.Cancel, how)
}

// Retry takes up what an incident blocks. A call keeps its idempotency key, and
// one that had succeeded is not made again.
func (r *Run) Retry(ctx context.Context, how Retrying) error { return checked(ctx, r, wire.Retry, how) }

// Skip takes a blocked call, child run or timer for done.
func (r *Run) Skip(ctx context.Context, how Skipping) error { return checked(ctx, r, wire.Skip, how) }

func checked[T any](ctx context.Context, r *Run, check func(T) (step.Input, error), how T) error {
	in, err := check(how)
	if err != nil {
		return err
	}
	return r.command(ctx, in)
}

// command takes the lock.
func (r *Run) command(ctx context.Context, in step.Input) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	f := r.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed && r.state.Final == "" {
		return ErrClosed
	}
	f.expireDeadlines()
	err := r.step(in)
	f.conclude()
	f.driveInBackground()
	if err != nil || !f.commandsWait {
		return err
	}
	return f.await(ctx, f.idle)
}
