package call

import (
	"context"
	"encoding/json"
	"sync/atomic"
)

// Object is an action's state that one run owns at a time.
type Object struct {
	fn    Func
	turn  chan struct{}
	owner atomic.Pointer[string]
}

// NewObject wraps code that is not safe for concurrent use.
func NewObject(fn Func) *Object { return &Object{fn: fn, turn: make(chan struct{}, 1)} }

// Run calls the code once no other call is in it, not even one that has passed
// its timeout and been left behind.
func (o *Object) Run(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
	select {
	case o.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-o.turn }()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return o.fn(ctx, input)
}

// Own makes a run the owner, or else names the run that is.
func (o *Object) Own(run string) (owner string, ok bool) {
	for !o.owner.CompareAndSwap(nil, &run) {
		if other := o.owner.Load(); other != nil {
			return *other, false
		}
	}
	return run, true
}

// Disown lets another run own the object.
func (o *Object) Disown() { o.owner.Store(nil) }
