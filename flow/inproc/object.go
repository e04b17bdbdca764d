package inproc

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/tasks"
)

// object is the state of an action that one family owns. Its calls queue here, in
// order, so that the wait does not count against their timeouts.
type object struct {
	*call.Object
	busy    bool
	waiting []*job
}

func (f *family) ownObjects(m Mode, run string) error {
	for _, spec := range f.workflow.stateful {
		state := spec.Object
		if state == nil {
			state = call.NewObject(spec.PerRun())
		} else if m == Concurrent {
			return fmt.Errorf("%w start: action %q holds state, so concurrent runs cannot share it: "+
				"embed tasks.Shareable in its object if that is safe, or bind it with HandlePerRun", flow.ErrInvalid, spec.Name)
		}
		if owner, ok := state.Own(run); !ok {
			return fmt.Errorf("%w: action %q holds state, which run %q owns until it ends or is closed", flow.ErrConflict, spec.Name, owner)
		}
		if f.objects == nil {
			f.objects = map[string]*object{}
		}
		f.objects[spec.Name] = &object{Object: state}
	}
	return nil
}

func (f *family) disownObjects() {
	for _, o := range f.objects {
		o.Disown()
	}
	f.objects = nil
}

// take gives the job its turn and returns true, or queues it.
func (o *object) take(j *job) bool {
	if o.busy {
		o.waiting = append(o.waiting, j)
		return false
	}
	o.busy = true
	return true
}

// pass ends a turn, and returns the job that has the next, or nil.
func (o *object) pass() *job {
	next := shift(&o.waiting)
	o.busy = next != nil
	return next
}

type objectKey struct{}

// within returns the context for a call on the object, which may be nil.
func (o *object) within(ctx context.Context) context.Context {
	if o == nil {
		return ctx
	}
	return context.WithValue(ctx, objectKey{}, o.Object)
}

// callsObject stands for a stateful action in the executor that all runs share.
func callsObject(name string) tasks.Handler {
	return call.NewHandler[tasks.Handler](call.Spec{Name: name, Run: func(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
		return ctx.Value(objectKey{}).(*call.Object).Run(ctx, input)
	}})
}
