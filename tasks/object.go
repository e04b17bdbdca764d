package tasks

import (
	"context"

	"github.com/stride/stride/internal/action/call"
)

// Object is an action's code together with the state that it holds.
type Object[In, Out any] interface {
	Call(ctx context.Context, in In) (Out, error)
}

// Shareable, embedded in an [Object], declares that any number of runs may call
// it at the same time.
type Shareable struct{}

func (Shareable) shareable() {}

// HandleWith gives the action an object as its code. One that is [Shareable] runs
// anywhere, as a function does. Any other is owned by one in-process run at a
// time, whose calls take turns; inproc.Concurrent and workers refuse it. The
// handler keeps track of the owner, so make only one for an object.
func (a Action[In, Out]) HandleWith(object Object[In, Out]) Handler {
	if _, ok := object.(interface{ shareable() }); ok {
		return a.Handle(object.Call)
	}
	return handler(call.Spec{Name: a.name, Object: call.NewObject(a.adapt(object.Call))})
}

// HandlePerRun gives each in-process run an object of its own, made at its first
// call and shared with its child runs. Their calls take turns. The object is not
// saved with the run, and workers refuse the handler.
func (a Action[In, Out]) HandlePerRun(factory func() Object[In, Out]) Handler {
	return handler(call.Spec{Name: a.name, PerRun: func() call.Func {
		var object Object[In, Out]
		return a.adapt(func(ctx context.Context, in In) (Out, error) {
			if object == nil {
				object = factory()
			}
			return object.Call(ctx, in)
		})
	}})
}
