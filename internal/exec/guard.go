package exec

import (
	"context"
	"errors"

	"github.com/stride/stride/breaker"
)

// Dependency is what a call relies on.
type Dependency struct {
	Name string // the node's breaker, or else Own
	Own  string // the action's endpoint or channel, or the action; it may be empty
}

// Guard decides whether a call is made now, and learns from how it goes.
type Guard interface {
	// Guard returns the outcome of attempt, or postpones the call without making it.
	Guard(ctx context.Context, on Dependency, c Call, attempt func() Outcome) Outcome
}

// localGuard has breakers that no other process knows of.
type localGuard struct{ breakers *breaker.Set }

func (g localGuard) Guard(_ context.Context, on Dependency, _ Call, attempt func() Outcome) Outcome {
	permit, err := g.breakers.Allow(on.Name)
	if open, ok := errors.AsType[*breaker.OpenError](err); ok {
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
	if on.Name = c.Breaker; on.Name == "" {
		on.Name = on.Own
	}
	return on
}
