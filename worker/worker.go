// Package worker runs actions. Any number of workers may share a Redis, each
// with the built-in `echo`, `http` and `notify` actions and whatever Go actions
// it is given.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/action/guard"
	"github.com/stride/stride/internal/action/httpcall"
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/tasks"
)

const (
	// defaultConcurrency suits actions that mostly wait for the network.
	defaultConcurrency = 256
	maxWeight          = 100
)

// Config describes a worker. Every field has a default.
type Config struct {
	RedisURL string // redis://127.0.0.1:6379
	// ThrowawayRedis accepts a Redis that would lose runs.
	ThrowawayRedis bool
	// Queues are the `queue` names to work on, with weights from 1 to 100: {"default": 1}.
	Queues      map[string]int
	Concurrency int // calls at a time: 256

	Actions   []tasks.Handler           // from tasks.Define
	Endpoints map[string]tasks.Endpoint // what `http` may reach; see tasks.EndpointsFromEnv
	Channels  map[string]Channel        // where notifications go; see ChannelsFromEnv
	// Limits bound the calls of all workers together, by dependency: an action's
	// name, or a node's `breaker`. Give every worker of a dependency the same.
	Limits map[string]tasks.Limit
	// Breaker says when breakers open, and for how long. It takes no OnChange, as
	// these are shared: the log, the metrics and client.Breakers tell of them.
	Breaker breaker.Settings
	// PublicURL is where people reach a scheduler, for the links in mail:
	// http://127.0.0.1:8480.
	PublicURL string

	// DisableInline leaves every step to a scheduler. By default a worker takes
	// the step after a lone node itself, which saves a task.
	DisableInline bool
	// ShutdownTimeout is how long calls under way get to finish: 25 s.
	ShutdownTimeout time.Duration
	Logger          *slog.Logger // slog.Default()
	// Ready is called once the worker takes tasks.
	Ready func()
	// Halted is called with the reason when the worker stops taking tasks because
	// Redis has lost its data or been set to lose some, and with nil when it goes on.
	// It must not block.
	Halted func(reason error)
}

// Run works until ctx ends, and then shuts down gracefully. It waits for a Redis
// that is not up yet, and outlasts one that restarts.
func Run(ctx context.Context, cfg Config) error {
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	if cfg.Breaker.OnChange != nil {
		return errors.New("a worker takes no Breaker.OnChange: its breakers are shared, and client.Breakers lists them")
	}
	notifier, err := notify.New(notifyChannels(cfg.Channels), cfg.PublicURL, cfg.Logger)
	if err != nil {
		return err
	}
	server, err := cfg.server(notifier.Handler())
	if err != nil {
		return err
	}
	limits, err := cfg.limits()
	if err != nil {
		return err
	}
	if server.Engine, err = engine.Await(ctx, cfg.RedisURL, cfg.ThrowawayRedis, server.Logger); err != nil {
		return engine.UnlessStopped(ctx, err)
	}
	defer server.Close()
	notifier.Auth, notifier.Deliveries = &server.Store.Auth, &server.Store.Deliveries
	g, stop, err := guard.Start(ctx, &server.Store.Dependencies, guard.Config{ServerConfig: server.ServerConfig, Breaker: cfg.Breaker, Limits: limits})
	if err != nil {
		return engine.UnlessStopped(ctx, err)
	}
	defer stop()
	server.Executor = server.Executor.WithGuard(g)
	defer server.Announce(ctx, cfg.offers())()
	return server.Serve(ctx, cfg.Ready)
}

func (cfg *Config) server(notifier tasks.Handler) (*engine.Server, error) {
	queues, err := cfg.queues()
	if err != nil {
		return nil, err
	}
	http, err := httpcall.HTTP(cfg.Endpoints)
	if err != nil {
		return nil, err
	}
	executor, err := exec.New(append([]tasks.Handler{http, notifier}, cfg.Actions...)...)
	if err != nil {
		return nil, err
	}
	return &engine.Server{Executor: executor, Inline: !cfg.DisableInline, Halts: cfg.Halted, ServerConfig: asynqx.ServerConfig{
		Queues:          queues,
		Concurrency:     cmp.Or(cfg.Concurrency, defaultConcurrency),
		ShutdownTimeout: cmp.Or(cfg.ShutdownTimeout, engine.DefaultShutdownTimeout),
		Logger:          cfg.Logger,
	}}, nil
}

func (cfg *Config) queues() (map[string]int, error) {
	if len(cfg.Queues) == 0 {
		return map[string]int{tasks.DefaultQueue: 1}, nil
	}
	queues := map[string]int{}
	for name, weight := range cfg.Queues {
		if err := graph.CheckQueue(name); err != nil {
			return nil, fmt.Errorf("queue: %w", err)
		}
		if weight < 1 || weight > maxWeight {
			return nil, fmt.Errorf("queue %q: its weight must be from 1 to %d", name, maxWeight)
		}
		queues[tasks.QueuePrefix+name] = weight
	}
	return queues, nil
}
