// Package exec makes one attempt at an action, in the same way for every
// runtime: with a timeout, a breaker, a span and a guard against panics.
package exec

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/tasks"
)

const (
	echo           = "echo"
	defaultTimeout = 30 * time.Second
	// unstartedDelay postpones a call whose context had ended before it began.
	unstartedDelay = time.Millisecond
)

var emptyObject = json.RawMessage(`{}`)

// Call is one attempt to make.
type Call struct {
	Run, Workflow, Node, Action string
	// Input is clean JSON; nil means {}. It must never change, since the result
	// may share it and an abandoned action may still read it.
	Input     json.RawMessage
	Keys      json.RawMessage // see graph.CallSpec
	Key       string          // the source of tasks.IdempotencyKey
	Branch    int
	Attempt   int
	Timeout   time.Duration // zero: 30 s
	Breaker   string        // empty: the action's default
	Condition bool          // no breaker; the result must be a boolean
	Optional  bool          // it does not wait out an outage
	Uncertain bool          // an earlier attempt may have had its effect
	WasParked bool
	Emit      call.Emit
}

// Executor runs the actions that one process offers. It is safe for concurrent use.
type Executor struct {
	actions map[string]*action
	guard   Guard
}

type action struct {
	call.Spec
	spanName string
	log      *slog.Logger
}

// New returns an executor that offers `echo` and the given handlers.
func New(handlers ...tasks.Handler) (*Executor, error) {
	e := &Executor{
		actions: map[string]*action{},
		guard:   localGuard{breaker.New(breaker.Settings{})},
	}
	e.offer(call.Spec{Name: echo, Breaker: func(json.RawMessage) string { return "" }})
	for i, handler := range handlers {
		switch name := handler.Name(); {
		case name == "":
			return nil, fmt.Errorf("handler %d of %d has no name", i+1, len(handlers))
		case name == echo:
			return nil, fmt.Errorf("action %q is built in: choose another name", name)
		case e.actions[name] != nil:
			return nil, fmt.Errorf("action %q has two handlers", name)
		}
		spec := call.SpecOf(handler)
		if spec.Stateful() {
			return nil, fmt.Errorf("action %q holds state for one run, which only package inproc can keep: "+
				"a durable run moves between workers, so bind an object that is tasks.Shareable, or a function", spec.Name)
		}
		e.offer(spec)
	}
	return e, nil
}

// WithoutBreakers returns an executor of the same actions on which no call
// depends on how others went.
func (e *Executor) WithoutBreakers() *Executor {
	return &Executor{actions: e.actions}
}

// WithGuard returns an executor of the same actions, with g in place of its own breakers.
func (e *Executor) WithGuard(g Guard) *Executor { return &Executor{actions: e.actions, guard: g} }

// Offers reports whether there is an action of this name.
func (e *Executor) Offers(action string) bool { return e.actions[action] != nil }

// Instant reports whether an action returns at once, and runs no code of a user's.
func Instant(action string) bool { return action == echo }

func (e *Executor) offer(spec call.Spec) {
	e.actions[spec.Name] = &action{Spec: spec, spanName: "action " + spec.Name}
}

// Run makes the attempt, and returns by its timeout whatever the action does.
// If ctx ends during the call, the failure's kind is flow.FailureUnknown; if it
// had ended before, nothing runs and the call is postponed.
func (e *Executor) Run(ctx context.Context, c Call) Outcome {
	a := e.actions[c.Action]
	if a == nil {
		return Outcome{Unoffered: true, Reason: fmt.Sprintf("this worker offers no action %q", c.Action)}
	}
	if len(c.Input) == 0 {
		c.Input = emptyObject
	}
	ctx, span := startSpan(ctx, a.spanName)
	defer span.End()
	outcome := e.runGuarded(ctx, a, &c)
	if span.IsRecording() {
		describe(span, &c, outcome)
	}
	return outcome
}

func (e *Executor) runGuarded(ctx context.Context, a *action, c *Call) Outcome {
	attempt := func() Outcome {
		if ctx.Err() != nil {
			return Outcome{Postpone: unstartedDelay, Reason: "interrupted before the action began"}
		}
		if a.Name == echo {
			return Outcome{Result: c.Input}
		}
		return a.attempt(ctx, c)
	}
	if on := a.dependency(c); on.Name != "" && e.guard != nil {
		return e.guard.Guard(ctx, on, *c, attempt).checked(c)
	}
	return attempt().checked(c)
}
