package exec

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
)

// Dependency is what a call relies on.
type Dependency struct {
	Name string // the node's breaker, or else Own
	Own  string // the action's endpoint or channel, or the action; it may be empty
}

// Guard decides whether a call is made now, and learns from how it goes.
type Guard interface {
	// Guard returns the outcome of attempt, or turns the call down without making it.
	Guard(ctx context.Context, on Dependency, c Call, attempt func() Outcome) Outcome
}

// FailsFast reports whether the call is one that does not wait out an outage.
func (c *Call) FailsFast() bool { return c.Optional || c.Action == flow.NotifyAction }

// FailFast is the outcome of a call that fails fast, at an open breaker: a failed attempt.
// A notification's next is put off until the breaker may let it through.
func (c *Call) FailFast(reason string, openFor time.Duration) Outcome {
	outcome := failed(flow.FailureError, reason)
	if !c.Optional {
		outcome.RetryAfter = openFor
	}
	return outcome
}

// localGuard has breakers that no other process knows of.
type localGuard struct{ breakers *breaker.Set }

func (g localGuard) Guard(_ context.Context, on Dependency, c Call, attempt func() Outcome) Outcome {
	permit, err := g.breakers.Allow(on.Name)
	if open, ok := errors.AsType[*breaker.OpenError](err); ok {
		if c.FailsFast() {
			return c.FailFast(open.Error(), open.RetryAfter)
		}
		return Outcome{Postpone: open.RetryAfter, Reason: open.Error()}
	}
	outcome := attempt()
	permit.Done(outcome.Verdict())
	return outcome
}

// dependency has no name for a call that relies on nothing.
func (a *action) dependency(c *Call) (on Dependency) {
	if c.Condition {
		return on
	}
	if on.Own = a.Name; a.Breaker != nil {
		on.Own = a.Breaker(c.Input)
	}
	on.Name = cmp.Or(c.Breaker, on.Own)
	return on
}
