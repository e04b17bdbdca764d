package asynqx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx"
)

// ServerConfig says what a server works on.
type ServerConfig struct {
	Queues          map[string]int // weights by name
	Concurrency     int
	ShutdownTimeout time.Duration
	Logger          *slog.Logger

	// Tests stand in for another version of Asynq with these.
	intercept     func(*conn) redis.UniversalClient
	probePatience time.Duration
}

const (
	maxConcurrency       = 100_000
	asynqShutdownTimeout = 8 * time.Second // its default
	// shutdownGrace is how long Redis gets, after the shutdown timeout, to take tasks back.
	shutdownGrace = 4 * time.Second
)

// Handler handles a task.
type Handler func(context.Context, *asynq.Task, *Slot) error

// Serve runs an Asynq server until ctx ends. Then it takes no more tasks, waits
// for those under way for up to the shutdown timeout, and puts back the rest. If
// Redis does not answer, it closes r.
// It calls ready, if given, once tasks are being taken. It stops with an error if
// Asynq is not as this package needs it.
func Serve(ctx context.Context, r *redisx.Redis, cfg ServerConfig, onTake OnTake, handle Handler, ready func()) error {
	if cfg.Concurrency < 1 || cfg.Concurrency > maxConcurrency {
		return fmt.Errorf("concurrency %d: it must be from 1 to %d", cfg.Concurrency, maxConcurrency)
	}
	subscriber, err := r.NewClient()
	if err != nil {
		return err
	}
	defer subscriber.Close()
	outer := ctx
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	c := &conn{UniversalClient: r.Shared, redis: r, subscriber: subscriber, feed: newFeed(ctx, r, &cfg, onTake), probe: newProbe(), refuse: refuse}
	for _, p := range c.feed.partitions() {
		names := slices.Collect(maps.Keys(c.feed.queuesIn(p)))
		if err := redisx.Retry(ctx, func() error { return register(ctx, p, names) }); ctx.Err() != nil {
			return nil // it was stopped before it took anything
		} else if err != nil {
			return fmt.Errorf("register queues: %w", err)
		}
	}
	handling, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	var client redis.UniversalClient = c
	if cfg.intercept != nil {
		client = cfg.intercept(c)
	}
	server := asynq.NewServerFromRedisClient(client, cfg.asynq(handling, c.feed))
	err = server.Start(asynq.HandlerFunc(func(ctx context.Context, t *asynq.Task) error {
		slot := slotOf(ctx)
		defer slot.release()
		if slot.Taken == c.probe {
			return c.probe.handle(t)
		}
		return handle(ctx, t, slot)
	}))
	if err != nil {
		return err
	}
	if err := c.probe.run(ctx, c.feed, cmp.Or(cfg.probePatience, probePatience)); err != nil {
		refuse(err)
	}
	if ctx.Err() != nil {
		c.feed.discard()
		ready = nil
	}
	closing := context.WithoutCancel(ctx)
	acking, stopAcking := context.WithCancel(closing)
	var background sync.WaitGroup
	var unacknowledged error
	background.Go(func() { unacknowledged = c.feed.acks.run(acking, r) })
	for _, p := range c.feed.partitions() {
		c.feed.senders.RLock()
		background.Go(func() {
			defer c.feed.senders.RUnlock()
			c.feed.run(p, cfg.Logger)
		})
	}
	if ready != nil {
		ready()
	}

	<-ctx.Done()
	defer time.AfterFunc(cmp.Or(cfg.ShutdownTimeout, asynqShutdownTimeout)+shutdownGrace, func() {
		giveUp()
		_ = r.Close() // each call to a silent Redis would else wait out its own timeouts
	}).Stop()
	err = c.feed.stop(closing)
	server.Shutdown()
	stopAcking()
	background.Wait()
	if err := errors.Join(err, unacknowledged); err != nil {
		cfg.Logger.Warn("Redis is out of reach at shutdown; a scheduler will requeue what this process held", "error", err)
	}
	if outer.Err() == nil {
		return context.Cause(ctx)
	}
	return nil
}

func (cfg *ServerConfig) asynq(handling context.Context, f *feed) asynq.Config {
	queues := map[string]int{}
	for _, p := range f.partitions() {
		for queue, weight := range f.queuesIn(p) {
			queues[p.AsynqName(queue)] = weight
		}
	}
	return asynq.Config{
		Queues: queues,
		// The feed goes by the weights. This only spares Asynq a shuffle for each task.
		StrictPriority:  true,
		Concurrency:     cfg.Concurrency,
		ShutdownTimeout: cfg.ShutdownTimeout,
		Logger:          logger{cfg.Logger},
		LogLevel:        asynq.WarnLevel,
		RetryDelayFunc:  func(n int, _ error, _ *asynq.Task) time.Duration { return time.Second << min(n, 5) },
		// The feed blocks on an empty queue, and Maintain promotes delayed tasks.
		TaskCheckInterval:        time.Nanosecond,
		DelayedTaskCheckInterval: 100 * 365 * 24 * time.Hour,
		BaseContext:              func() context.Context { return f.newSlot(handling) },
		// Asynq may give up on a task without calling its handler, or waiting for it.
		ErrorHandler: asynq.ErrorHandlerFunc(func(ctx context.Context, _ *asynq.Task, _ error) { slotOf(ctx).release() }),
	}
}

// register lists queues for Maintain and for Asynq's monitor.
func register(ctx context.Context, p *redisx.Partition, queues []string) error {
	if len(queues) == 0 {
		return nil
	}
	pipe := p.Redis().Pool.Pipeline()
	pipe.SAdd(ctx, p.Prefix+"queues", queues)
	for _, queue := range queues {
		pipe.SAdd(ctx, "asynq:queues", p.AsynqName(queue))
	}
	if _, err := pipe.Exec(ctx); !redisx.HasErrorPrefix(err, "OOM") { // a server must be able to help drain a full Redis
		return err
	}
	return nil
}

// logger passes Asynq's messages to slog.
type logger struct{ *slog.Logger }

func (l logger) Debug(args ...any) { l.Logger.Debug("asynq: " + fmt.Sprint(args...)) }
func (l logger) Info(args ...any)  { l.Logger.Info("asynq: " + fmt.Sprint(args...)) }
func (l logger) Error(args ...any) { l.Logger.Error("asynq: " + fmt.Sprint(args...)) }
func (l logger) Fatal(args ...any) { l.Error(args...) }

// Warn leaves out that the probe has been archived.
func (l logger) Warn(args ...any) {
	if message := fmt.Sprint(args...); !strings.Contains(message, "id="+probePrefix) {
		l.Logger.Warn("asynq: " + message)
	}
}
