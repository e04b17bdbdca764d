package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redistest"
	"github.com/stride/stride/internal/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestABacklogRefusesOnlyTheNewRunsThatWouldAddToIt(t *testing.T) {
	t.Parallel()
	const limit, plainStarts = 20, 60
	f := stridetest.New(t)
	ctx, stop := context.WithCancel(t.Context())
	ready, ended := make(chan string), make(chan error)
	go func() {
		ended <- scheduler.Run(ctx, scheduler.Config{RedisURL: f.Redis.URL(), MaxBacklog: limit, Logger: f.Logger(), Ready: func(string) { close(ready) }})
	}()
	t.Cleanup(func() { stop(); check(t, <-ended) })
	<-ready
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

func TestNothingIsAcknowledgedThatNoReplicaHas(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t, 1, redistest.Settings("appendonly no")) // a replica is enough to start
	f := stridetest.On(t, sentinel.Deployment)
	f.AddScheduler()
	var payments atomic.Int32
	f.AddWorker(worker.Config{Actions: []tasks.Handler{
		tasks.Define[struct{}, int32]("pay").Handle(func(context.Context, struct{}) (int32, error) { return payments.Add(1), nil }),
	}})
	f.Define(`{name: sign, start: a, nodes: {a: {type: approval, assignees: ["user:ann"], next: pay}, pay: {type: action, action: pay, retry: {attempts: 1}, next: b}, b: {type: signal, signal: go}}}`)
	parked := f.Require(f.Begin("sign", nil), flow.Waiting)
	calls := map[string]func() error{
		"start": func() error {
			_, err := f.Start(f.Context(), "sign", nil, client.WithID("second"))
			return err
		},
		"decision": func() error {
			return f.Approve(f.Context(), parked.WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "ann"}})
		},
		"signal": func() error { return f.Signal(f.Context(), parked.ID, "go", client.Signalling{Key: "once"}) },
	}

	replica := sentinel.Servers[1].Client()
	check(t, replica.Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err()) // it then applies nothing, and confirms nothing new
	for range 2 {                                                               // a repeat must not be taken for confirmed either
		for name, call := range calls {
			if err := call(); !errors.Is(err, flow.ErrUnconfirmed) {
				t.Errorf("the %s gave %v", name, err)
			}
		}
	}
	if events := f.History(parked.ID, flow.ApprovalDecided); len(events) != 1 || payments.Load() != 0 {
		t.Errorf("%d payments followed the unconfirmed decisions %+v", payments.Load(), events)
	}
	check(t, replica.Do(t.Context(), "CLIENT", "UNPAUSE").Err())
	for name, call := range calls {
		redistest.Eventually(t, "the "+name+" is confirmed", func() bool { return call() == nil })
	}
	f.Until(parked.ID, "the run completes", func(r flow.Run) bool { return r.Status == flow.Completed })
	if events := f.History(parked.ID, flow.ApprovalDecided, flow.SignalReceived); len(events) != 2 || payments.Load() != 1 {
		t.Errorf("%d payments, and %+v", payments.Load(), events)
	}
}
