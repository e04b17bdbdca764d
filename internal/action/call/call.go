// Package call is the plumbing between package tasks, where actions are
// written, and package exec, which runs them.
package call

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/stride/stride/flow"
)

// Func is an action's code. It takes and returns clean JSON.
type Func func(ctx context.Context, input json.RawMessage) (json.RawMessage, error)

// Spec is an action as the executor sees it.
type Spec struct {
	Name string
	Run  Func
	// Breaker names the dependency behind an input, or none with "". If it is
	// nil, the dependency is the action itself.
	Breaker func(input json.RawMessage) string

	// An action whose state cannot be shared has one of these in place of Run.
	Object *Object
	PerRun func() Func
}

// Stateful reports whether the action holds state that runs cannot share.
func (s *Spec) Stateful() bool { return s.Object != nil || s.PerRun != nil }

// Sealed is embedded in a tasks.Handler. It hides the Spec from users.
type Sealed struct{ spec Spec }

func (s *Sealed) seal(spec Spec) { s.spec = spec }
func (s Sealed) unseal() Spec    { return s.spec }

// NewHandler makes a tasks.Handler, which this package cannot import.
func NewHandler[H any, P interface {
	*H
	seal(Spec)
}](spec Spec) (handler H) {
	P(&handler).seal(spec)
	return handler
}

// SpecOf returns the Spec of a tasks.Handler.
func SpecOf(handler interface{ unseal() Spec }) Spec { return handler.unseal() }

// Emit takes a clean JSON value for the run's history. It may block, and is safe
// for concurrent use, also after its attempt is over.
type Emit func(ctx context.Context, kind flow.EventType, value json.RawMessage) error

// Scope identifies one attempt to the action that makes it.
type Scope struct {
	Run, Workflow, Node string
	Branch              int
	Attempt             int
	Key                 string          // the same on every attempt
	Uncertain           bool            // an earlier attempt may have had its effect
	Keys                json.RawMessage // see graph.CallSpec
	Emit                Emit
	LastProgress        atomic.Int64 // Unix milliseconds
}

type scopeKey struct{}

// WithScope returns the context of an attempt.
func WithScope(ctx context.Context, scope *Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, scope)
}

// ScopeOf returns the attempt that ctx belongs to, or a zero Scope.
func ScopeOf(ctx context.Context) *Scope {
	if scope, ok := ctx.Value(scopeKey{}).(*Scope); ok {
		return scope
	}
	return &Scope{}
}
