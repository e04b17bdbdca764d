// Package scheduler runs control nodes, closes supersteps, fires timers, repairs
// runs and serves the HTTP API. Any number of schedulers may share a Redis;
// none leads.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/tasks"
)

// concurrency is the number of tasks that a scheduler handles at a time. They
// wait only for Redis.
const concurrency = 256

// Config describes a scheduler. Every field has a default.
type Config struct {
	RedisURL string // redis://127.0.0.1:6379
	// ThrowawayRedis accepts a Redis that would lose runs.
	ThrowawayRedis bool
	// MaxBacklog is how many pending tasks a queue may have before new runs that
	// use it are refused: 100,000. The scheduler that started last sets it for all.
	MaxBacklog int
	// Keeping says what becomes of finished runs.
	Keeping Keeping

	// Listen is the address of the HTTP API, such as 127.0.0.1:8480. Empty means no HTTP.
	Listen string
	// AdminToken is the API's first bearer token. With none, only tokens that were
	// made earlier get in.
	AdminToken string
	// Metrics answers GET /metrics, behind a token: observability.Metrics, or the
	// program's own. With none, there is no such route.
	Metrics http.HandlerFunc
	// Console holds the settings of the web console.
	Console Console

	// DisableInline sends the result of every control node through the mailbox.
	DisableInline bool
	// ShutdownTimeout is how long work under way gets to finish: 25 s.
	ShutdownTimeout time.Duration
	Logger          *slog.Logger // slog.Default()
	// Ready is called once the scheduler takes tasks and the API answers. addr is
	// the address that the API is bound to, or empty with no HTTP.
	Ready func(addr string)
}

// Run works until ctx ends, and then shuts down gracefully. It waits for a Redis
// that is not up yet, and outlasts one that restarts.
func Run(ctx context.Context, cfg Config) error {
	if cfg.MaxBacklog < 0 {
		return errors.New("the backlog limit must not be negative")
	}
	cfg.ShutdownTimeout = cmp.Or(cfg.ShutdownTimeout, engine.DefaultShutdownTimeout)
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	if cfg.Ready == nil {
		cfg.Ready = func(string) {}
	}
	keeper, err := cfg.Keeping.open()
	if err != nil {
		return err
	}
	defer keeper.close()
	parts, ctx := errgroup.WithContext(ctx)
	web := &httpAPI{archive: keeper.db}
	defer web.close()
	if cfg.Listen != "" {
		if err := web.open(ctx, parts, &cfg); err != nil {
			return err
		}
	}
	parts.Go(func() error { return cfg.schedule(ctx, web, keeper) })
	return parts.Wait()
}

func (cfg *Config) schedule(ctx context.Context, web *httpAPI, keeper *keeper) (err error) {
	server := &engine.Server{Inline: !cfg.DisableInline, ServerConfig: asynqx.ServerConfig{
		Queues:          map[string]int{tasks.SchedulerQueue: 1},
		Concurrency:     concurrency,
		ShutdownTimeout: cfg.ShutdownTimeout,
		Logger:          cfg.Logger,
	}}
	if server.Engine, err = engine.Await(ctx, cfg.RedisURL, cfg.ThrowawayRedis, server.Logger); err != nil {
		return engine.UnlessStopped(ctx, err)
	}
	defer server.Close()
	if err := redisx.Retry(ctx, func() error { return server.Store.Capacity.SetMaxBacklog(ctx, cfg.MaxBacklog) }); err != nil {
		return engine.UnlessStopped(ctx, err)
	}
	if err := keeper.attach(ctx, &server.Store.Archive); err != nil {
		return err
	}
	defer server.Announce(ctx, flow.Process{Role: flow.Scheduler, ThrowawayRedis: cfg.ThrowawayRedis})()

	parts, ctx := errgroup.WithContext(ctx)
	open := func() error { // the API accepts no run before the server is known to work
		if err := web.connect(ctx, cfg); err != nil {
			return engine.UnlessStopped(ctx, err)
		}
		cfg.Ready(web.addr)
		return nil
	}
	parts.Go(func() error { return server.Serve(ctx, func() { parts.Go(open) }) })
	parts.Go(func() error {
		keeper.keep(ctx, &server.Store.Archive, server.Logger)
		return nil
	})
	parts.Go(func() error {
		server.Maintain(ctx, server.Logger)
		return nil
	})
	return parts.Wait()
}
