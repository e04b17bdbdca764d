package test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/test/chaos"
)

func TestANodeThatKeepsKillingItsWorkerBecomesAnIncident(t *testing.T) {
	t.Parallel()
	o := newOutage(t)
	o.hangs.Store(true)
	id := o.Begin(o.Define(`{name: poison, start: call, nodes: {call: {type: action, action: http, timeout: 1h,
		retry: {attempts: 2, backoff: 1ms}, with: {endpoint: bank}, on_error: done}, done: {type: end}}}`), nil)
	for attempt := 1; attempt <= 2; attempt++ {
		victim := launch(t, "worker", o.env)
		o.awaitCalls(time.Time{}, attempt)
		victim.kill()
	}
	o.launch("worker")
	if run, calls := o.Require(id, flow.Blocked), len(o.callsSince(time.Time{})); run.Incidents[0].Kind != flow.FailureUnknown || calls != 2 {
		t.Errorf("%d calls, and %+v", calls, run.Incidents)
	}
}

// BenchmarkTakeover times a call's second attempt, with the default back-off. The
// worker has only just claimed the call, so the wait is at its longest.
func BenchmarkTakeover(b *testing.B) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				o := newOutage(b)
				o.hangs.Store(true)
				victim := o.launch("worker")
				o.Begin("bank", nil)
				o.awaitCalls(time.Time{}, 1)
				victim.signal(signal)
				struck := time.Now()
				o.launch("worker")
				o.awaitCalls(struck, 1)
				b.ReportMetric(o.callsSince(struck)[0].Sub(struck).Seconds(), "s-to-resume")
			}
		})
	}
}

// A loop with no pause would try many thousands of times a second.
func TestNothingSpinsWhileRedisIsAwayOrRefusesWrites(t *testing.T) {
	t.Parallel()
	const period, mostPerSecond = 3 * time.Second, 500
	o := newOutage(t)
	server := o.Redis.Servers[0]
	proxy := chaos.NewProxy(t, server.Addr())
	o.env = append(o.env, "STRIDE_REDIS_URL=redis://"+proxy.Addr())
	o.launch("scheduler")
	o.launch("worker")
	needReplicas := func(count string) {
		stridetest.Must(server.Client().ConfigSet(t.Context(), "min-replicas-to-write", count).Result())(t)
	}
	for _, c := range []struct {
		what       string
		begin, end func()
		count      func() int
	}{
		{"connections", func() { proxy.Set(chaos.Trouble{Refuse: true}); proxy.Cut() }, func() { proxy.Set(chaos.Trouble{}) }, proxy.Accepted},
		{"refused writes", func() { needReplicas("1") }, func() { needReplicas("0") }, func() int { return server.Count("total_error_replies") }},
	} {
		id := o.Begin(o.Define(`{name: nap, start: a, nodes: {a: {type: timer, after: 1s, next: b}, b: {type: action, action: echo}}}`), nil)
		c.begin()
		before, began := c.count(), time.Now()
		time.Sleep(period)
		rate := float64(c.count()-before) / time.Since(began).Seconds()
		if t.Logf("%.0f %s a second", rate, c.what); rate == 0 || rate > mostPerSecond {
			t.Errorf("want some %s, and at most %d a second", c.what, mostPerSecond)
		}
		c.end()
		o.Require(id, flow.Completed)
	}
}

func TestTLSAndAnACLUser(t *testing.T) {
	t.Parallel()
	encrypted, certificate := redistest.TLS(t)
	server := redistest.Start(t, encrypted, leastRights(t))
	env := []string{"STRIDE_REDIS_URL=" + server.URL(), "STRIDE_ADMIN_TOKEN=" + apitest.Token}
	launch(t, "worker", env).awaitLog("certificate")

	env = append(env, "SSL_CERT_FILE="+certificate)
	launch(t, "worker", env)
	api := apitest.New(t, launch(t, "scheduler", env).awaitReady())
	api.Put("/v1/workflows/echo", `{name: echo, start: a, nodes: {a: {type: action, action: echo}}}`).Want(http.StatusOK)
	api.Post("/v1/runs?wait=1m", `{"workflow": "echo"}`).Want(http.StatusCreated, `"status":"completed"`)
	api.Post("/v1/tokens", `{"name": "alice", "role": "viewer"}`).Want(http.StatusCreated)
	api.Post("/v1/session/links", "").Want(http.StatusCreated)
	for _, path := range []string{"/v1/runs", "/v1/approvals", "/v1/incidents", "/v1/breakers", "/metrics", "/asynq/api/queues"} {
		api.Get(path).Want(http.StatusOK)
	}
	for _, denial := range stridetest.Must(server.Client().ACLLog(t.Context(), 10).Result())(t) {
		t.Errorf("Redis denied %s %s", denial.Reason, denial.Object)
	}
}

func TestAFloodOfStartsOnASmallRedisLosesNoAcceptedRun(t *testing.T) {
	f := newFleet(t, 1, 1)
	limitMemory := func(size string) {
		stridetest.Must(f.redis.Client().ConfigSet(t.Context(), "maxmemory", size).Result())(t)
	}
	limitMemory("16mb")
	accepted := f.flood()
	// Use wavers about the threshold as buffers come and go, so take all room away.
	late := []purchase{{id: "late/1", amount: "1"}, {id: "late/2", amount: "2"}}
	if err := f.inspector.PauseQueue(tasks.SchedulerQueue); err != nil {
		t.Fatal(err)
	}
	each(t, late, func(p purchase) error { return f.start(p, byAsynq, true) })
	limitMemory("4mb")
	if err := f.inspector.UnpauseQueue(tasks.SchedulerQueue); err != nil {
		t.Fatal(err)
	}
	refusal := f.api.Post("/v1/runs", `{"workflow": "purchase", "input": {"amount": 3}}`).Want(http.StatusTooManyRequests, "maxmemory")
	if len(accepted) < 100 || refusal.Header.Get("Retry-After") == "" {
		t.Fatalf("%d runs were accepted, and the refusal has %v", len(accepted), refusal.Header)
	}

	var open map[string]string
	redistest.Eventually(t, "every accepted run to ask for its approval", func() bool {
		open = f.openApprovals()
		return len(open) == len(accepted)
	})
	each(t, accepted, func(p purchase) error { return f.decide(p, open[p.id]) })
	redistest.Eventually(t, "the accepted runs to complete", func() bool { return len(f.runs(flow.Completed)) >= len(accepted) })
	redistest.Eventually(t, "the plain starts to wait", func() bool {
		waiting, err := f.inspector.ListScheduledTasks(tasks.SchedulerQueue)
		return err == nil && len(waiting) == len(late)
	})
	t.Logf("%d runs, in %s of Redis at its peak", len(accepted), f.redis.Info("used_memory_peak_human"))

	limitMemory("64mb")
	redistest.Eventually(t, "the plain starts to run", func() bool { return len(f.runs(flow.Completed)) == len(accepted)+len(late) })
	each(t, late, f.check)
}

// flood starts large purchases from many goroutines, until each has been refused.
func (f *fleet) flood() (accepted []purchase) {
	var starters sync.WaitGroup
	var count atomic.Int64
	var mu sync.Mutex
	for range 32 {
		starters.Go(func() {
			for refusals := 0; refusals < 20; {
				n := int(count.Add(1))
				p := purchase{number: n, id: fmt.Sprint("flood/", n), amount: fmt.Sprint(5000 + n), verdict: flow.Approve}
				_, err := f.client.Start(f.t.Context(), "purchase", map[string]any{"amount": 5000 + n, "note": strings.Repeat("x", 8<<10)}, client.WithID(p.id))
				switch {
				case errors.Is(err, flow.ErrOverloaded):
					refusals++
					time.Sleep(50 * time.Millisecond)
				case err != nil:
					f.t.Error(err)
					return
				default:
					mu.Lock()
					accepted = append(accepted, p)
					mu.Unlock()
				}
			}
		})
	}
	starters.Wait()
	return accepted
}
