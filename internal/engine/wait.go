package engine

import (
	"context"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
)

// Run returns a run as it stands.
func (e *Engine) Run(ctx context.Context, id string) (flow.Run, error) {
	state, err := e.Store.Runs.Read(ctx, id)
	if err != nil {
		return flow.Run{}, err
	}
	return e.Store.Runs.View(ctx, state)
}

// Wait returns a run once it is as settled as wanted.
func (e *Engine) Wait(ctx context.Context, id string, want store.Settled) (flow.Run, error) {
	watch, err := e.Store.Watches.Watch(ctx, id)
	if err != nil {
		return flow.Run{}, err
	}
	defer watch.Close()
	return watch.Until(ctx, want, 0)
}

// await returns a run once it has ended or needs someone, or else as it stands
// after the longest wait. seq is as for store.Watch.Until.
func (e *Engine) await(ctx context.Context, watch *store.Watch, id string, longest time.Duration, seq int) (flow.Run, error) {
	waiting, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	run, err := watch.Until(waiting, store.NeedsSomeone, seq)
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		return e.Run(ctx, id)
	}
	return run, err
}
