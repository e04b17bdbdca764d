package engine

import (
	"context"
	"log/slog"
	"sync"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
)

// Maintain does a scheduler's background work until ctx ends.
func (e *Engine) Maintain(ctx context.Context, log *slog.Logger) {
	var loops sync.WaitGroup
	loops.Go(func() { asynqx.Maintain(ctx, e.Store.Redis, log) })
	loops.Go(func() {
		redisx.Every(ctx, tickEvery, log.With("job", "start scheduled runs"), func() (bool, error) { return e.Tick(ctx, log) })
	})
	loops.Go(func() {
		redisx.Every(ctx, unholdEvery, log.With("job", "release held starts"), func() (bool, error) { return false, e.unhold(ctx) })
	})
	loops.Go(func() { _ = redisx.Retry(ctx, func() error { return e.Store.FollowReplicas(ctx) }) }) // a start would report the same error
	loops.Go(func() { e.CarryBatches(ctx, log) })
	for _, p := range e.Store.Partitions {
		loops.Go(func() {
			redisx.Every(ctx, repairEvery, log.With("job", "repair runs"), func() (bool, error) { return false, e.repairDue(ctx, p, log) })
		})
	}
	loops.Wait()
}
