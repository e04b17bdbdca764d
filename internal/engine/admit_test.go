package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func runScheduler(t *testing.T, f *stridetest.Fleet, cfg scheduler.Config) {
	ready, ended := make(chan struct{}), make(chan error, 1)
	cfg.RedisURL, cfg.Logger, cfg.Ready = f.Redis.URL(), f.Logger(), func(string) { close(ready) }
	go func() { ended <- scheduler.Run(t.Context(), cfg) }()
	select {
	case <-ready:
		t.Cleanup(func() { check(t, <-ended) })
	case err := <-ended:
		t.Fatal(err)
	}
}

func TestABacklogRefusesOnlyTheNewRunsThatWouldAddToIt(t *testing.T) {
	t.Parallel()
	const limit, plainStarts = 20, 60
	f := stridetest.New(t)
	runScheduler(t, f, scheduler.Config{MaxBacklog: limit})
	f.AddWorker(worker.Config{})
	f.Define(`{name: stuck, start: a, nodes: {a: {type: action, action: echo, queue: idle}}}`)
	f.Define(`{name: sign, start: a, nodes: {a: {type: approval, assignees: ["user:ann"]}}}`)

	accepted := 0
	for ; ; accepted++ {
		_, err := f.Start(f.Context(), "stuck", nil, client.WithID(fmt.Sprint("direct", accepted)))
		if errors.Is(err, flow.ErrOverloaded) && strings.Contains(err.Error(), `"stride.idle"`) && accepted >= limit {
			break
		}
		if err != nil || accepted > 2*limit {
			t.Fatalf("after %d starts: %v", accepted, err)
		}
	}
	if again, err := f.Start(f.Context(), "stuck", nil, client.WithID("direct0")); err != nil || again.Created {
		t.Errorf("a repeated start gave %+v, %v", again, err)
	}
	parked := f.Require(f.Begin("sign", nil), flow.Waiting)
	if run, err := f.DecideAndWait(f.Context(), parked.WaitingOn[0].ID, flow.Approve, flow.Decision{Actor: flow.Actor{Name: "ann"}}); err != nil || run.Status != flow.Completed {
		t.Errorf("another workflow gave %+v, %v", run, err)
	}

	producer := asynq.NewClientFromRedisClient(f.Redis.Client())
	for i := range plainStarts { // with no retry, which waiting must not need
		task := asynq.NewTask(tasks.TypeStart, fmt.Appendf(nil, `{"workflow": "stuck", "id": "plain%d"}`, i))
		stridetest.Must(producer.Enqueue(task, asynq.Queue(tasks.SchedulerQueue), asynq.MaxRetry(0)))(t)
	}
	redistest.Eventually(t, "the plain starts wait", func() bool {
		info, err := f.Inspector().GetQueueInfo(tasks.SchedulerQueue)
		return err == nil && info.Scheduled == plainStarts
	})
	if _, err := f.Run(f.Context(), "plain0"); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("a start that should wait gave %v", err)
	}

	f.AddWorker(worker.Config{Queues: map[string]int{"idle": 1}})
	for prefix, count := range map[string]int{"direct": accepted, "plain": plainStarts} {
		for i := range count {
			f.Until(fmt.Sprint(prefix, i), "the run completes", func(r flow.Run) bool { return r.Status == flow.Completed })
		}
	}
	f.RequireTidy()
}

func TestPlainStartsThatFillRedisStillRun(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t, redistest.Settings("maxmemory 6mb"))
	f.Define(`{name: quick, start: a, nodes: {a: {type: end}}}`)
	producer, accepted := asynq.NewClientFromRedisClient(f.Redis.Client()), 0
	for ; ; accepted++ {
		task := asynq.NewTask(tasks.TypeStart, fmt.Appendf(nil, `{"workflow": "quick", "input": {"text": %q}}`, strings.Repeat("x", 12_000)))
		if _, err := producer.Enqueue(task, asynq.Queue(tasks.SchedulerQueue)); err != nil {
			break
		}
	}
	runScheduler(t, f, scheduler.Config{Keeping: scheduler.Keeping{Retention: time.Millisecond}})
	redistest.Eventually(t, "each start and its end node have been done", func() bool {
		info, err := f.Inspector().GetQueueInfo(tasks.SchedulerQueue)
		return err == nil && info.Size == 0 && info.ProcessedTotal >= accepted && accepted > 100
	})
	redistest.Eventually(t, "new runs are taken again", func() bool {
		_, err := f.Start(f.Context(), "quick", nil)
		return err == nil
	})
}

func TestARedisThatWouldLoseRunsIsRefused(t *testing.T) {
	t.Parallel()
	for setting, fix := range map[string]string{
		"maxmemory-policy allkeys-lru":  "maxmemory-policy noeviction",
		"maxmemory-policy volatile-lru": "maxmemory-policy noeviction",
		"appendonly no":                 "appendonly yes",
	} {
		url := redistest.Start(t, redistest.Settings(setting)).URL()
		for _, throwaway := range []bool{false, true} {
			for role, run := range map[string]func(context.Context, func()) error{
				"worker": func(ctx context.Context, ready func()) error {
					return worker.Run(ctx, worker.Config{RedisURL: url, ThrowawayRedis: throwaway, Ready: ready})
				},
				"scheduler": func(ctx context.Context, ready func()) error {
					return scheduler.Run(ctx, scheduler.Config{RedisURL: url, ThrowawayRedis: throwaway, Ready: func(string) { ready() }})
				},
			} {
				ctx, stop := context.WithCancel(t.Context())
				err := run(ctx, stop)
				stop()
				refused := err != nil && strings.Contains(err.Error(), fix) && strings.Contains(err.Error(), "--throwaway-redis")
				if throwaway && err != nil || !throwaway && !refused {
					t.Errorf("%s with %q, throwaway %t: %v", role, setting, throwaway, err)
				}
			}
		}
	}
}
