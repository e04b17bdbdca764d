package queue

import (
	"context"
	_ "embed"
	"log/slog"
	"sync"
	"time"
)

var (
	//go:embed lua/promote.lua
	promoteSource string
	//go:embed lua/reap.lua
	reapSource string

	promoteScript = NewScript(Library + promoteSource)
	reapScript    = NewScript(Library + reapSource)
)

const (
	promoteEvery = 25 * time.Millisecond
	promoteBatch = 500
	reapEvery    = time.Second
	// silence is three missed heartbeats.
	silence = 15 * time.Second
	// outage is the gap between reaps that counts as Redis having been away.
	outage = 4 * time.Second
)

// Maintain keeps all of Stride's queues moving until ctx ends: it promotes due
// tasks, requeues those of dead servers, and has torn append-only files replaced. Any
// number of processes may run it.
func Maintain(ctx context.Context, r *Redis, log *slog.Logger) {
	var loops sync.WaitGroup
	loops.Go(func() { r.rewriteAOFs(ctx, log) })
	for _, p := range r.withQueues() {
		loops.Go(func() {
			Every(ctx, promoteEvery, log.With("job", "promote due tasks"), func() (bool, error) {
				return promoteScript.Run(ctx, p, r.Pool, nil, promoteBatch).Bool()
			})
		})
		loops.Go(func() {
			Every(ctx, reapEvery, log.With("job", "requeue abandoned tasks"), func() (bool, error) { return false, reap(ctx, p, silence) })
		})
	}
	loops.Wait()
}

func reap(ctx context.Context, p *Partition, silence time.Duration) error {
	queues, err := reapScript.Run(ctx, p, p.redis.Pool, []string{p.Prefix + "reaper"}, silence.Seconds(), outage.Seconds()).StringSlice()
	if err != nil {
		return err
	}
	return register(ctx, p, queues)
}

// Every calls job at an interval until ctx ends, and at once if it reports that
// there is more to do. It logs the first of a series of errors, and slows down.
func Every(ctx context.Context, interval time.Duration, log *slog.Logger, job func() (more bool, err error)) {
	failing := false
	for {
		more, err := job()
		pause := interval
		if err != nil {
			if !failing && ctx.Err() == nil {
				log.Warn("a background job failed, and will be tried again", "error", err)
			}
			pause = max(interval, errorPause)
		} else if more {
			pause = 0
		}
		failing = err != nil
		if pause > 0 && !Sleep(ctx, pause) || ctx.Err() != nil {
			return
		}
	}
}
