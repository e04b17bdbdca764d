package asynqx

import (
	"context"
	_ "embed"
	"log/slog"
	"sync"
	"time"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/promote.lua
	promoteSource string
	//go:embed lua/reap.lua
	reapSource string

	promoteScript = redisx.NewScript(Library + promoteSource)
	reapScript    = redisx.NewScript(Library + reapSource)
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
func Maintain(ctx context.Context, r *redisx.Redis, log *slog.Logger) {
	var loops sync.WaitGroup
	loops.Go(func() { r.RewriteAOFs(ctx, log) })
	for _, p := range r.WithQueues() {
		loops.Go(func() {
			redisx.Every(ctx, promoteEvery, log.With("job", "promote due tasks"), func() (bool, error) {
				return promoteScript.Run(ctx, p, r.Pool, nil, promoteBatch).Bool()
			})
		})
		loops.Go(func() {
			redisx.Every(ctx, reapEvery, log.With("job", "requeue abandoned tasks"), func() (bool, error) { return false, reap(ctx, p, silence) })
		})
	}
	loops.Wait()
}

func reap(ctx context.Context, p *redisx.Partition, silence time.Duration) error {
	queues, err := reapScript.Run(ctx, p, p.Redis().Pool, []string{p.Prefix + "reaper"}, silence.Seconds(), outage.Seconds()).StringSlice()
	if err != nil {
		return err
	}
	return register(ctx, p, queues)
}
