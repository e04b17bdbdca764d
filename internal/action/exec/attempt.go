package exec

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
)

// attempt runs the action on a goroutine of its own, so that one which ignores
// its context can be left behind.
func (a *action) attempt(parent context.Context, c *Call) Outcome {
	timeout := cmp.Or(c.Timeout, defaultTimeout)
	ctx := &attemptContext{parent: parent, deadline: time.Now().Add(timeout), scope: call.Scope{
		Run: c.Run, Workflow: c.Workflow, Node: c.Node, Branch: c.Branch, Attempt: c.Attempt, Key: c.Key, Emit: c.Emit,
		Uncertain: c.Uncertain, Keys: c.Keys,
	}}
	defer ctx.finish()
	finished := make(chan *Outcome, 2) // nil says that the time is up
	defer time.AfterFunc(timeout, func() { finished <- nil }).Stop()
	go a.invoke(ctx, c.Input, finished)

	outcome := await(ctx, finished)
	// An ordinary error after the context has ended is only an echo of that.
	if outcome != nil && (outcome.Verdict() != breaker.Failure || ctx.Err() == nil) {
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

// await returns the action's outcome, or nil if it has to be left behind.
func await(ctx *attemptContext, finished <-chan *Outcome) (outcome *Outcome) {
	select {
	case outcome = <-finished:
	case <-ctx.parent.Done():
		if revoked, ok := errors.AsType[*Revoked](context.Cause(ctx.parent)); ok {
			select {
			case outcome = <-finished:
			case <-revoked.Abandon:
			}
		}
	}
	if outcome == nil {
		<-ctx.Done() // so that the action learns the true cause, and not that of finish
	}
	for outcome == nil && len(finished) > 0 {
		outcome = <-finished
	}
	return outcome
}

// invoke sends exactly one outcome, however the action ends.
func (a *action) invoke(ctx context.Context, input json.RawMessage, finished chan<- *Outcome) {
	GrowStack[[4 << 10]byte]()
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
	outcome.Failure.Effect = flow.EffectUnknown // it may have got as far as its effect
	a.logger().ErrorContext(ctx, "action crashed", "error", outcome.Failure.Message,
		"attempt", scope.Attempt, "stack", string(debug.Stack()))
	return outcome
}

// GrowStack makes room for a Frame on a new goroutine's stack while that is still
// cheap to copy. Left to grow deep inside JSON decoding, it took 40% of a short
// action's time.
//
//go:noinline
func GrowStack[Frame any]() {
	var frame Frame
	runtime.KeepAlive(&frame)
}
