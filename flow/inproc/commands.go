package inproc

import (
	"context"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// The arguments of commands, which are the same types as in package client.
type (
	// Cancellation has the Actor who cancels a run, and a Comment.
	Cancellation = flow.Cancellation
	// Retrying has an Actor, an Incident (empty for all) and Vars to assign first.
	// Its Version is for durable runs.
	Retrying = flow.Retrying
	// Skipping has an Actor, an Incident (empty for all) and the node's Result.
	Skipping = flow.Skipping
	// Signalling has a signal's Body, an Actor, and a Key that makes it
	// safe to send again.
	Signalling = flow.Signalling
	// Finishing has an Actor, and a call's Result or else its Error, which is
	// retried only with Retry.
	Finishing = flow.Finishing
	// Resubmitting has the Actor, a Comment, and as Input an object of the
	// variables that change.
	Resubmitting = flow.Resubmitting
	// Withdrawing has the Actor and a Comment.
	Withdrawing = flow.Withdrawing
)

// Approve is Decide with flow.Approve.
func (r *Run) Approve(ctx context.Context, approvalID string, d flow.Decision) error {
	return r.Decide(ctx, approvalID, flow.Approve, d)
}

// Reject is Decide with flow.Reject.
func (r *Run) Reject(ctx context.Context, approvalID string, d flow.Decision) error {
	return r.Decide(ctx, approvalID, flow.Reject, d)
}

// Decide does what a verdict says about an approval of the run or of a child. It
// gives flow.ErrForbidden if that is not the actor's to do, and flow.ErrConflict
// if the approval is settled.
//
// Like every command, it returns at once on a streaming run. On any other it then
// waits as [Run.Wait] does; if ctx ends meanwhile, the command stands.
func (r *Run) Decide(ctx context.Context, approvalID string, verdict flow.Verdict, d flow.Decision) error {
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
	in.Who = r.family.who(d.Actor)
	return target.command(ctx, in)
}

// Resubmit opens a new round of a run that was returned to its requester.
func (r *Run) Resubmit(ctx context.Context, how Resubmitting) error {
	return checked(ctx, r, wire.Resubmit, how)
}

// Withdraw cancels the run for its requester. It gives flow.ErrConflict unless
// the run or a child is at an approval or with its requester.
func (r *Run) Withdraw(ctx context.Context, how Withdrawing) error {
	in, err := wire.Withdraw(how)
	if err != nil {
		return err
	}
	return r.change(ctx, func() error { return in.Through(r.family, r.state.ID) })
}

// Command is for step.Runs, under the lock.
func (f *family) Command(id string, in step.Input) error {
	if r := f.find(id); r != nil {
		return r.step(in)
	}
	return flow.ErrNotFound // a child that has yet to start
}

// WaitingOn is for step.Runs, after Command has found the run.
func (f *family) WaitingOn(id string) ([]flow.Wait, error) { return f.find(id).view().WaitingOn, nil }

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

// Finish ends a call of the run or of a child, by its tasks.CallbackToken.
func (r *Run) Finish(ctx context.Context, token string, how Finishing) error {
	id, in, err := wire.Finish(token, how)
	if err == nil && id != r.ID() {
		r, err = r.Child(id)
	}
	if err != nil {
		return err
	}
	return r.command(ctx, in)
}

func checked[T any](ctx context.Context, r *Run, check func(T) (step.Input, error), how T) error {
	in, err := check(how)
	if err != nil {
		return err
	}
	return r.command(ctx, in)
}

// command takes the lock.
func (r *Run) command(ctx context.Context, in step.Input) error {
	return r.change(ctx, func() error { return r.step(in) })
}

// change takes the lock for the steps of a command.
func (r *Run) change(ctx context.Context, steps func() error) error {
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
	err := steps()
	f.conclude()
	f.driveInBackground()
	if err != nil || !f.commandsWait {
		return err
	}
	return f.await(ctx, f.idle)
}
