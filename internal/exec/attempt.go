package exec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/call"
)

// attempt runs the action on a goroutine of its own, so that one which ignores
// its context can be left behind.
func (a *action) attempt(parent context.Context, scope *call.Scope, input json.RawMessage, timeout time.Duration) Outcome {
	ctx, cancel := context.WithTimeout(call.WithScope(parent, scope), timeout)
	defer cancel()
	finished := make(chan *Outcome, 1)
	go a.invoke(ctx, input, finished)

	var outcome *Outcome
	select {
	case outcome = <-finished:
	case <-ctx.Done():
		outcome = lastWord(ctx, finished)
	}
	// An ordinary error after the context has ended is only an echo of that.
	if outcome != nil && (ctx.Err() == nil || outcome.Verdict() != breaker.Failure) {
		return *outcome
	}
	if parent.Err() != nil {
		return failed(flow.FailureUnknown, fmt.Sprintf("%q was interrupted: %v", a.Name, context.Cause(parent)))
	}
	return failed(flow.FailureTimeout, fmt.Sprintf("%q did not finish within %v", a.Name, timeout))
}

// Revoked, as the cause with which a call's context is cancelled, asks the action
// to stop and still waits to learn how it ended: until its timeout, or until
// Abandon is closed.
type Revoked struct{ Abandon <-chan struct{} }

func (*Revoked) Error() string { return "its node was cancelled" }

// lastWord returns the outcome of an action whose context has ended, or nil.
func lastWord(ctx context.Context, finished <-chan *Outcome) *Outcome {
	if revoked, ok := errors.AsType[*Revoked](context.Cause(ctx)); ok {
		deadline, _ := ctx.Deadline()
		select {
		case outcome := <-finished:
			return outcome
		case <-time.After(time.Until(deadline)):
		case <-revoked.Abandon:
		}
	}
	select {
	case outcome := <-finished:
		return outcome
	default:
		return nil
	}
}

// invoke sends exactly one outcome, however the action ends.
func (a *action) invoke(ctx context.Context, input json.RawMessage, finished chan<- *Outcome) {
	growStack()
	var outcome Outcome
	returned := false
	defer func() {
		if !returned {
			outcome = a.crashed(ctx, recover())
		}
		finished <- &outcome
	}()
	// Reading the error runs the user's code too, so it belongs under the guard.
	outcome = outcomeOf(a.Run(ctx, input))
	returned = true
}

// crashed logs the stack, which has no place in a run's history.
func (a *action) crashed(ctx context.Context, recovered any) Outcome {
	message := fmt.Sprintf("%q panicked: %v", a.Name, recovered)
	if recovered == nil {
		message = fmt.Sprintf("%q called runtime.Goexit", a.Name)
	}
	outcome, scope := failed(flow.FailurePanic, message), call.ScopeOf(ctx)
	a.logger().ErrorContext(ctx, "action crashed", "error", outcome.Failure.Message,
		"attempt", scope.Attempt, "stack", string(debug.Stack()))
	return outcome
}

// growStack grows a new goroutine's stack while it is still cheap to copy.
// Left to grow deep inside JSON decoding, it took 40% of a short action's time.
//
//go:noinline
func growStack() {
	var frame [4 << 10]byte
	runtime.KeepAlive(&frame)
}
