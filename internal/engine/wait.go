package engine

import (
	"context"
	"time"

	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// Wait returns a run once it is as settled as wanted.
func (e *Engine) Wait(ctx context.Context, run string, want store.Settled) (*step.State, error) {
	watch, err := e.Watch(ctx, run)
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	return watch.Until(ctx, want)
}

// await returns a run once it has ended or needs someone, or else as it stands
// after the longest wait. If the watch is registered already, nothing is read
// before it is woken.
func (e *Engine) await(ctx context.Context, watch *store.Watch, run string, longest time.Duration, registered bool) (state *step.State, err error) {
	waiting, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	if registered {
		err = watch.Pause(waiting)
	}
	if err == nil {
		state, err = watch.Until(waiting, store.NeedsSomeone)
	}
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		return e.Read(ctx, run)
	}
	return state, err
}
