// Package tasks declares the typed actions and conditions that workflows call,
// and the Asynq names by which another service starts a run.
//
// [Define] names an action, and [Action.Handle] gives it its code. That makes a
// [Handler], for the Actions of a worker.Config or an inproc.Config.
//
// An error from the code fails the attempt, and the node's `retry` applies, unless
// it comes from [Permanent], [Postpone] or [Later]. The code's context is for
// [IdempotencyKey], [Info], [Emit], [Progress] and [CallbackToken].
package tasks

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/jsonx"
)

// Action names a function from In, a node's `with`, to Out, its `result`. Both
// follow the rules of encoding/json; a number in an `any` is a json.Number. A key
// that the definition writes in `with`, and that In lacks, raises an incident.
type Action[In, Out any] struct{ name string }

// Define declares an action. Stored definitions refer to it by name, so the
// name must outlive any renaming in Go.
func Define[In, Out any](name string) Action[In, Out] { return Action[In, Out]{name} }

// DefineCondition declares the function behind `type: condition, func: name`.
func DefineCondition[In any](name string) Action[In, bool] { return Define[In, bool](name) }

// Name returns the name that definitions use.
func (a Action[In, Out]) Name() string { return a.name }

// Types returns In and Out, against which [flow.Call] checks a node.
func (Action[In, Out]) Types() (in, out reflect.Type) {
	return reflect.TypeFor[In](), reflect.TypeFor[Out]()
}

// Handle gives the action its code. fn is called concurrently, and may be called
// more than once for one node: pass [IdempotencyKey] to whatever it changes. It
// should return when ctx ends, after which its result is discarded.
func (a Action[In, Out]) Handle(fn func(context.Context, In) (Out, error)) Handler {
	return handler(call.Spec{Name: a.name, Run: a.adapt(fn)})
}

func (a Action[In, Out]) adapt(fn func(context.Context, In) (Out, error)) call.Func {
	return func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		if err := checkKeys[In](call.ScopeOf(ctx).Keys); err != nil {
			return nil, &call.Error{Err: fmt.Errorf("input of %q: %w", a.name, err), Kind: flow.FailureInput, Permanent: true, Miswritten: true}
		}
		in, err := decodeInput[In](input)
		if err != nil {
			return nil, call.Permanent(flow.FailureInput, fmt.Errorf("input of %q: %w", a.name, err))
		}
		out, err := fn(ctx, in)
		if err != nil {
			return nil, err
		}
		result, err := jsonx.Encode(out)
		if err != nil {
			return nil, call.Permanent(flow.FailureResult, fmt.Errorf("result of %q: %w", a.name, err))
		}
		return result, nil
	}
}

func handler(spec call.Spec) Handler { return call.NewHandler[Handler](spec) }

// Handler is an action with its code, ready to be given to a worker or to inproc.
type Handler struct {
	sealed //nolint:unused // package call reaches it through its promoted methods
}

type sealed = call.Sealed //nolint:unused // as above

// Name returns the name of the action.
func (h Handler) Name() string { return call.SpecOf(h).Name }
