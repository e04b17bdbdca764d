package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/hibiken/asynq"
)

// ServerConfig says what a server works on.
type ServerConfig struct {
	Queues          map[string]int // weights by name
	Concurrency     int
	ShutdownTimeout time.Duration
	Logger          *slog.Logger
}

// Serve runs an Asynq server until ctx ends. Then it takes no more tasks, waits
// for those under way for up to the shutdown timeout, and puts back the rest.
// It calls ready, if given, once tasks are being taken.
func Serve(ctx context.Context, r *Redis, cfg ServerConfig, handle asynq.HandlerFunc, ready func()) error {
	if cfg.Concurrency < 1 {
		return fmt.Errorf("concurrency %d: it must be at least 1", cfg.Concurrency)
	}
	names := slices.Sorted(maps.Keys(cfg.Queues))
	if err := Persist(ctx, func() error { return register(ctx, r, names) }); err != nil {
		return fmt.Errorf("register queues: %w", err)
	}
	feed := newFeed(ctx, r, names, cfg.Concurrency)
	server := asynq.NewServerFromRedisClient(&conn{UniversalClient: r.Shared, redis: r, feed: feed, serving: ctx}, asynq.Config{
		Queues:          cfg.Queues,
		Concurrency:     cfg.Concurrency,
		ShutdownTimeout: cfg.ShutdownTimeout,
		Logger:          logger{cfg.Logger},
		LogLevel:        asynq.WarnLevel,
		RetryDelayFunc:  func(n int, _ error, _ *asynq.Task) time.Duration { return time.Second << min(n, 5) },
		// The feed blocks on an empty queue, and Maintain promotes delayed tasks.
		TaskCheckInterval:        time.Nanosecond,
		DelayedTaskCheckInterval: 100 * 365 * 24 * time.Hour,
		BaseContext: func() context.Context {
			feed.busy.Add(-1) // counted when handed out, and again by the handler if Asynq calls it
			return context.Background()
		},
	})
	err := server.Start(asynq.HandlerFunc(func(ctx context.Context, t *asynq.Task) error {
		feed.busy.Add(1)
		defer feed.busy.Add(-1)
		return handle(ctx, t)
	}))
	if err != nil {
		return err
	}
	if ready != nil {
		ready()
	}
	<-ctx.Done()

	closing := context.WithoutCancel(ctx)
	interrupted := feed.interrupt(closing)
	server.Stop()
	if err := errors.Join(interrupted, feed.putBack(closing)); err != nil {
		cfg.Logger.Warn("Redis is out of reach at shutdown; a scheduler will requeue what this process held", "error", err)
	}
	server.Shutdown()
	return nil
}

// register lists queues for Maintain and for Asynq's monitor.
func register(ctx context.Context, r *Redis, queues []string) error {
	if len(queues) == 0 {
		return nil
	}
	pipe := r.Pool.Pipeline()
	pipe.SAdd(ctx, Prefix+"queues", queues)
	pipe.SAdd(ctx, "asynq:queues", queues)
	_, err := pipe.Exec(ctx)
	return err
}

// logger passes Asynq's messages to slog.
type logger struct{ *slog.Logger }

func (l logger) Debug(args ...any) { l.Logger.Debug("asynq: " + fmt.Sprint(args...)) }
func (l logger) Info(args ...any)  { l.Logger.Info("asynq: " + fmt.Sprint(args...)) }
func (l logger) Warn(args ...any)  { l.Logger.Warn("asynq: " + fmt.Sprint(args...)) }
func (l logger) Error(args ...any) { l.Logger.Error("asynq: " + fmt.Sprint(args...)) }
func (l logger) Fatal(args ...any) { l.Error(args...) }
