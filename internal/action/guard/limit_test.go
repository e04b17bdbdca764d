package guard_test

import (
	"context"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestARateHoldsAcrossWorkers(t *testing.T) {
	const rate, count = 50, 100
	r := newRig(t, "retry: {attempts: 1}")
	for range 3 {
		r.addWorker(limited(tasks.Limit{Rate: rate}))
	}
	began := time.Now()
	runs := r.pay(count)
	r.requireAll(runs, flow.Completed)
	calls := r.made()
	for i, c := range calls {
		if allowed := 1 + rate*(c.at.Sub(began).Seconds()+0.1); float64(i) > allowed {
			t.Fatalf("call %d came after %v", i+1, c.at.Sub(began))
		}
	}
	parks := 0
	for _, run := range runs {
		parks += len(r.History(run, flow.NodePostponed))
	}
	if len(calls) != count || parks > count*11/10 {
		t.Errorf("%d calls, parked %d times", len(calls), parks)
	}
	r.RequireTidy()
}

func TestConcurrencyHoldsAcrossWorkers(t *testing.T) {
	r := newRig(t, "")
	leave := r.hold()
	for range 3 {
		r.addWorker(limited(tasks.Limit{Concurrency: 4}))
	}
	runs := r.pay(40)
	r.awaitBreaker("charge", flow.BreakerClosed, 36)
	r.awaitCalls(4)
	close(leave)
	r.requireAll(runs, flow.Completed)
	if most := r.mostAtOnce(); most != 4 {
		t.Errorf("%d calls at once", most)
	}
}

func TestParkedCallsGoInOrder(t *testing.T) {
	r := newRig(t, "")
	leave := r.hold()
	r.addWorker(limited(tasks.Limit{Concurrency: 1}))
	r.addWorker(limited(tasks.Limit{Concurrency: 1}))
	runs := r.pay(1)
	r.awaitCalls(1)
	for range 10 {
		run := r.pay(1)[0]
		r.awaitReason(run, `"charge" is at its limit`)
		runs = append(runs, run)
		time.Sleep(time.Millisecond) // the order is by the millisecond
	}
	close(leave)
	r.requireAll(append(runs, r.pay(1)...), flow.Completed)
	for i, c := range r.made() {
		if c.n != i+1 {
			t.Fatalf("call %d was of run %d", i+1, c.n)
		}
	}
}

func TestPausedAndDeletedTasksHoldNobodyUp(t *testing.T) {
	r := newRig(t, "")
	leave := r.hold()
	r.addWorker(limited(tasks.Limit{Concurrency: 1}))
	r.pay(1)
	r.awaitCalls(1)
	deleted := r.pay(1)[0]
	r.awaitBreaker("charge", flow.BreakerClosed, 1)
	if n, err := r.Inspector().DeleteAllScheduledTasks(r.QueueOf(deleted, tasks.DefaultQueue)); n != 1 {
		t.Fatal(n, err)
	}
	runs := r.pay(2)
	r.awaitBreaker("charge", flow.BreakerClosed, 3)
	if _, err := r.Pause(t.Context(), runs[0], "ops"); err != nil {
		t.Fatal(err)
	}
	close(leave)
	r.Require(runs[1], flow.Completed)
	if calls := len(r.made()); calls != 2 {
		t.Errorf("%d calls", calls)
	}
	if _, err := r.Resume(t.Context(), runs[0], "ops"); err != nil {
		t.Fatal(err)
	}
	for _, run := range []string{runs[0], deleted} {
		r.Until(run, "it to complete", func(run flow.Run) bool { return run.Status == flow.Completed })
	}
}

func TestANamedBreakerKeepsToTheActionsLimit(t *testing.T) {
	r := newRig(t, "breaker: shared")
	leave := r.hold()
	r.addWorker(limited(tasks.Limit{Concurrency: 2}))
	runs := r.pay(10)
	r.awaitBreaker("charge", flow.BreakerClosed, 8)
	close(leave)
	r.requireAll(runs, flow.Completed)
	if most := r.mostAtOnce(); most > 2 {
		t.Errorf("%d calls at once", most)
	}
}

func TestAChannelsLimitCostsNoNotification(t *testing.T) {
	r := newRig(t, "")
	var sent atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { sent.Add(1) }))
	defer server.Close()
	r.addWorker(worker.Config{Channels: map[string]worker.Channel{"ops": {URL: server.URL, Limit: tasks.Limit{Rate: 10}}}})
	r.Define(`{name: node, start: a, nodes: {a: {type: notify, channel: ops}}}`)
	r.Define(`{name: notice, start: a, on_end: {channel: ops}, nodes: {a: {type: end}}}`)
	var runs []string
	for range 10 {
		runs = append(runs, r.Begin("node", nil), r.Begin("notice", nil))
	}
	redistest.Eventually(t, "all to be sent", func() bool { return sent.Load() == 20 })
	r.RequireTidy()
	postponed := 0
	for _, run := range runs {
		if failed := r.History(run, flow.NodeFailed, flow.NotificationFailed); len(failed) > 0 {
			t.Errorf("%+v", failed)
		}
		postponed += len(r.History(run, flow.NotificationPostponed))
	}
	if postponed == 0 {
		t.Error("no notice was parked")
	}
}

func TestASlowDependencyLeavesHandlersForOtherWork(t *testing.T) {
	r := newRig(t, "")
	leave := r.hold()
	r.addWorker(worker.Config{Concurrency: 16})
	runs := r.pay(100)
	r.Require(r.Begin(r.Define(`{name: other, start: a, nodes: {a: {type: action, action: echo}}}`), nil), flow.Completed)
	r.awaitBreaker("charge", flow.BreakerClosed, 86)
	r.awaitReason(runs[99], "holds its share")
	if most := r.mostAtOnce(); most != 14 {
		t.Errorf("%d calls at once", most)
	}
	close(leave)
	r.requireAll(runs, flow.Completed)
}

func TestIdleWorkersOfAnotherQueueReleaseNothing(t *testing.T) {
	r := newRig(t, "")
	leave := r.hold()
	r.addWorker(worker.Config{Concurrency: 8})
	r.addWorker(worker.Config{Queues: map[string]int{"other": 1}})
	runs := r.pay(30)
	r.awaitBreaker("charge", flow.BreakerClosed, 23)
	for i := range 10 {
		leave <- struct{}{}
		r.awaitCalls(8 + i)
	}
	if parks := r.History(runs[29], flow.NodePostponed); len(parks) != 1 {
		t.Errorf("parked %d times", len(parks))
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	for _, limit := range []tasks.Limit{{Rate: -1}, {Rate: math.NaN()}, {Rate: math.Inf(1)}, {Concurrency: -1}} {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		cfg := limited(limit)
		cfg.RedisURL = "unix://" + t.TempDir() + "/none"
		if err := worker.Run(ended, cfg); err == nil || !strings.Contains(err.Error(), `the limit of "charge"`) {
			t.Errorf("%+v: %v", limit, err)
		}
	}
}

func TestALimitThatWouldBindNothingIsRefused(t *testing.T) {
	for name, want := range map[string]string{"http": "by endpoint", "Pay-API": `spelled "pay_api"`} {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		err := worker.Run(ended, worker.Config{
			RedisURL: "unix://" + t.TempDir() + "/none", Limits: map[string]tasks.Limit{name: {Rate: 1}},
			Endpoints: map[string]tasks.Endpoint{"pay_api": {URL: "http://pay.test"}},
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestARaisedRateHoldsAtOnce(t *testing.T) {
	for name, raised := range map[string]tasks.Limit{"raised": {Rate: 100}, "removed": {}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			stop := r.addWorker(limited(tasks.Limit{Rate: 1.0 / 3600}))
			runs := r.pay(3)
			r.awaitBreaker("charge", flow.BreakerClosed, 2)
			stop()
			r.addWorker(limited(raised))
			r.requireAll(runs, flow.Completed)
		})
	}
}

func TestALongCallRenewsItsLease(t *testing.T) {
	r := newRig(t, "")
	r.hold()
	r.addWorker(limited(tasks.Limit{Concurrency: 1}))
	r.pay(1)
	r.awaitCalls(1)
	leaseEnd := func() float64 {
		return r.Redis.Client().ZRangeWithScores(t.Context(), redisx.Prefix+"leases:charge", 0, 0).Val()[0].Score
	}
	first := leaseEnd()
	redistest.Eventually(t, "a renewal", func() bool { return leaseEnd() > first })

	r.Redis.Client().Del(t.Context(), redisx.Prefix+"leases:charge")
	redistest.Eventually(t, "a lapsed lease to return", func() bool {
		return r.Redis.Client().ZCard(t.Context(), redisx.Prefix+"leases:charge").Val() == 1
	})
}

// BenchmarkShare reports how much of its handlers' time a worker with one dependency uses.
func BenchmarkShare(b *testing.B) {
	const handlers, rounds = 64, 15
	for _, latency := range []time.Duration{50 * time.Millisecond, 200 * time.Millisecond} {
		b.Run(latency.String(), func(b *testing.B) {
			for b.Loop() {
				r := newRig(b, "")
				r.answerBy(func(context.Context, order) error { time.Sleep(latency); return nil })
				runs := r.pay(handlers * rounds)
				r.addWorker(worker.Config{Concurrency: handlers})
				r.awaitCalls(len(runs))
				calls, parks := r.made(), 0
				b.ReportMetric(100*float64(rounds*latency)/float64(calls[len(runs)-1].at.Sub(calls[0].at)+latency), "%-busy")
				for _, run := range runs {
					parks += len(r.History(run, flow.NodePostponed))
				}
				b.ReportMetric(float64(parks)/float64(len(runs)), "parks/call")
			}
		})
	}
}
