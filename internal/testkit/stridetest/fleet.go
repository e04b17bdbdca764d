// Package stridetest runs schedulers and workers inside a test, on a real Redis.
package stridetest

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const patience = time.Minute

// Fleet is a Redis, a client, and whatever processes the test adds.
type Fleet struct {
	*client.Client
	Redis *redistest.Deployment
	// DisableInline holds for the processes that are added afterwards.
	DisableInline bool

	tb    testing.TB
	store *store.Store
}

// New returns a fleet with no scheduler or worker yet. It is on a cluster if the
// variable STRIDE_TEST_CLUSTER is set.
func New(tb testing.TB, options ...redistest.Option) *Fleet {
	tb.Helper()
	if os.Getenv("STRIDE_TEST_CLUSTER") != "" {
		return On(tb, redistest.StartCluster(tb, 0, options...).Deployment)
	}
	return On(tb, redistest.Start(tb, options...).Alone())
}

// On is New for a Redis that the test has started.
func On(tb testing.TB, redis *redistest.Deployment) *Fleet {
	tb.Helper()
	f := &Fleet{tb: tb, Redis: redis}
	f.Client = Must(client.Connect(tb.Context(), f.Redis.URL()))(tb)
	f.store = Must(store.Open(tb.Context(), f.Redis.URL()))(tb)
	tb.Cleanup(func() { _, _ = f.Close(), f.store.Close() })
	return f
}

// Running returns a fleet with one scheduler, and one worker that offers actions.
func Running(tb testing.TB, actions ...tasks.Handler) *Fleet {
	tb.Helper()
	f := New(tb)
	f.AddScheduler()
	f.AddWorker(worker.Config{Actions: actions})
	return f
}

// In returns the same fleet for use in a subtest.
func (f *Fleet) In(tb testing.TB) *Fleet {
	inner := *f
	inner.tb = tb
	return &inner
}

// AddScheduler runs a scheduler until the test ends or stop is called.
func (f *Fleet) AddScheduler() (stop func()) {
	return f.run(func(ctx context.Context) error {
		return scheduler.Run(ctx, scheduler.Config{RedisURL: f.Redis.URL(), DisableInline: f.DisableInline, Logger: f.Logger()})
	})
}

// AddWorker runs a worker until the test ends or stop is called.
func (f *Fleet) AddWorker(cfg worker.Config) (stop func()) {
	cfg.RedisURL, cfg.DisableInline, cfg.Logger = f.Redis.URL(), f.DisableInline, f.Logger()
	return f.run(func(ctx context.Context) error { return worker.Run(ctx, cfg) })
}

func (f *Fleet) run(process func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- process(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			f.tb.Error(err)
		}
	})
	f.tb.Cleanup(stop)
	return stop
}

// Logger writes to the test's log.
func (f *Fleet) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(f.tb.Output(), nil)) }

// Inspector is Asynq's own, on the fleet's Redis.
func (f *Fleet) Inspector() *asynq.Inspector {
	return asynq.NewInspectorFromRedisClient(f.Redis.Client())
}

// Queues returns the names that a queue has in Asynq: on a cluster, many.
func (f *Fleet) Queues(name string) (names []string) {
	for _, p := range f.store.Partitions {
		names = append(names, p.AsynqName(name))
	}
	if name == tasks.SchedulerQueue && len(names) > 1 {
		names = append(names, name)
	}
	return names
}

// QueueOf returns the one of them that holds a run's tasks.
func (f *Fleet) QueueOf(run, name string) string { return f.store.PartitionOf(run).AsynqName(name) }

// PrefixOf returns what the keys of a run start with.
func (f *Fleet) PrefixOf(run string) string { return f.store.PartitionOf(run).Prefix }

// Context ends with the test, or after a minute.
func (f *Fleet) Context() context.Context {
	ctx, cancel := context.WithTimeout(f.tb.Context(), patience)
	f.tb.Cleanup(cancel)
	return ctx
}

// Define publishes a definition, and returns its name.
func (f *Fleet) Define(source string) string {
	f.tb.Helper()
	workflow := Must(flow.Parse([]byte(source)))(f.tb)
	return Must(f.Publish(f.Context(), workflow))(f.tb).Name
}

// Begin starts a run, and returns its ID.
func (f *Fleet) Begin(workflow string, input any) string {
	f.tb.Helper()
	return Must(f.Start(f.Context(), workflow, input))(f.tb).ID
}

// Until returns a run once it is as cond wants.
func (f *Fleet) Until(id, what string, cond func(flow.Run) bool) (run flow.Run) {
	f.tb.Helper()
	redistest.Eventually(f.tb, what, func() bool {
		var err error
		run, err = f.Run(f.tb.Context(), id)
		return err == nil && cond(run)
	})
	return run
}

// Require waits until a run has ended or needs someone, and checks its status.
func (f *Fleet) Require(id string, want flow.Status) flow.Run {
	f.tb.Helper()
	run := Must(f.Wait(f.Context(), id))(f.tb)
	if run.Status != want {
		f.tb.Fatalf("run %s is %s, want %s: %+v", id, run.Status, want, run)
	}
	return run
}

// History returns all of a run's events or, given types, those of the types.
func (f *Fleet) History(id string, types ...flow.EventType) (events []flow.Event) {
	f.tb.Helper()
	for cursor := "0"; cursor != ""; {
		page := Must(f.Events(f.Context(), id, client.Paging{Cursor: cursor}))(f.tb)
		for _, e := range page.Items {
			if len(types) == 0 || slices.Contains(types, e.Type) {
				events = append(events, e)
			}
		}
		cursor = page.Next
	}
	return events
}

// RequireTidy waits until Redis holds nothing but finished runs: no live task, no
// mailbox and no open approval.
func (f *Fleet) RequireTidy() {
	f.tb.Helper()
	live := func(key string) bool { return f.Redis.Client().HGet(f.tb.Context(), key, "state").Val() != "archived" }
	redistest.Eventually(f.tb, "only finished runs are left in Redis", func() bool {
		for _, pattern := range []string{"asynq:*:t:*", "stride:*:tasks:*", "stride:*:mail:*", "stride:*:checks", "stride:*:list:inbox:*"} {
			if keys, err := f.Redis.Keys(pattern); err != nil || slices.ContainsFunc(keys, live) {
				return false
			}
		}
		return true
	})
}

// Must(f())(tb) is f's value, and fails the test on f's error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}
