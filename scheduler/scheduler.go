// Package scheduler runs control nodes, closes supersteps, fires timers, repairs
// runs and serves the HTTP API. Any number of schedulers may share a Redis;
// none leads.
package scheduler

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/tasks"
)

// concurrency is the number of tasks that a scheduler handles at a time. They
// wait only for Redis.
const concurrency = 128

// Config describes a scheduler. Every field has a default.
type Config struct {
	RedisURL string // redis://127.0.0.1:6379

	// DisableInline sends the result of every control node through the mailbox.
	DisableInline bool
	// ShutdownTimeout is how long work under way gets to finish: 25 s.
	ShutdownTimeout time.Duration
	Logger          *slog.Logger
	// Ready is called once the scheduler takes tasks.
	Ready func()
}

// Run works until ctx ends, and then shuts down gracefully. It waits for a Redis
// that is not up yet, and outlasts one that restarts.
func Run(ctx context.Context, cfg Config) (err error) {
	server := &engine.Server{Inline: !cfg.DisableInline, ServerConfig: queue.ServerConfig{
		Queues:          map[string]int{tasks.SchedulerQueue: 1},
		Concurrency:     concurrency,
		ShutdownTimeout: cmp.Or(cfg.ShutdownTimeout, engine.DefaultShutdownTimeout),
		Logger:          cmp.Or(cfg.Logger, slog.Default()),
	}}
	if server.Engine, err = engine.Await(ctx, cfg.RedisURL, server.Logger); err != nil {
		return engine.UnlessStopped(ctx, err)
	}
	defer server.Close()

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return server.Serve(ctx, cfg.Ready) })
	parts.Go(func() error {
		server.Maintain(ctx, server.Logger)
		return nil
	})
	return parts.Wait()
}
