package test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// outage is a deployment with two workflows. Each calls the endpoint of its own
// name: "shop", which always answers, and "bank", which does as the test says.
type outage struct {
	*stridetest.Fleet
	tb  testing.TB
	env []string

	down, hangs atomic.Bool
	mu          sync.Mutex
	calls       []time.Time // to the bank
}

func newOutage(tb testing.TB, env ...string) *outage {
	o := &outage{Fleet: stridetest.New(tb), tb: tb, env: env}
	o.env = append(o.env, "STRIDE_REDIS_URL="+o.Redis.URL())
	for name, handler := range map[string]http.HandlerFunc{"bank": o.bank, "shop": func(http.ResponseWriter, *http.Request) {}} {
		server := httptest.NewServer(handler)
		tb.Cleanup(server.Close)
		o.env = append(o.env, "STRIDE_ENDPOINT_"+name+"="+server.URL)
		o.Define(`{name: ` + name + `, start: call, nodes: {call: {type: action, action: http, timeout: 1h, with: {endpoint: ` + name + `}}}}`)
	}
	o.launch("scheduler")
	return o
}

func (o *outage) launch(program string) *process {
	p := launch(o.tb, program, o.env)
	p.awaitReady()
	return p
}

func (o *outage) bank(w http.ResponseWriter, r *http.Request) {
	hangs := o.hangs.Load()
	o.mu.Lock()
	o.calls = append(o.calls, time.Now())
	o.mu.Unlock()
	if hangs {
		<-r.Context().Done()
	} else if o.down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (o *outage) callsSince(from time.Time) []time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	first, _ := slices.BinarySearchFunc(o.calls, from, time.Time.Compare)
	return slices.Clone(o.calls[first:])
}

func (o *outage) awaitCalls(from time.Time, count int) {
	redistest.Eventually(o.tb, "calls to the bank", func() bool { return len(o.callsSince(from)) >= count })
}

// busiestSecond is the most calls that the bank has had in any second since a time.
func (o *outage) busiestSecond(from time.Time) (most int) {
	calls := o.callsSince(from)
	for i, call := range calls {
		end, _ := slices.BinarySearchFunc(calls, call.Add(time.Second), time.Time.Compare)
		most = max(most, end-i)
	}
	return most
}

// strike takes the bank down, and returns once that many runs wait for it.
func (o *outage) strike(count int) (runs []string, opened time.Time) {
	o.down.Store(true)
	for range count {
		runs = append(runs, o.Begin("bank", nil))
	}
	redistest.Eventually(o.tb, "the bank's breaker to open, and all but a probe to be parked", func() bool {
		bank := stridetest.Must(o.Breakers(o.tb.Context(), client.Paging{Limit: 1}))(o.tb).Items[0]
		if bank.State == flow.BreakerOpen {
			opened = *bank.Since
		}
		return !opened.IsZero() && bank.Parked >= count-1
	})
	return runs, opened
}

// restore brings the bank back, and counts the runs that then complete with no incident.
func (o *outage) restore(runs []string) (completed int) {
	o.down.Store(false)
	o.hangs.Store(false)
	ctx := o.Context()
	for _, run := range runs {
		if stridetest.Must(o.Wait(ctx, run))(o.tb).Status == flow.Completed {
			completed++
		}
	}
	return completed
}

// shopping returns how many runs a second 32 callers get through the shop, for a time.
func (o *outage) shopping(period time.Duration) (perSecond float64, err error) {
	var callers errgroup.Group
	var completed atomic.Int64
	ctx, cancel := context.WithTimeout(o.tb.Context(), period+time.Minute)
	defer cancel()
	began := time.Now()
	for range 32 {
		callers.Go(func() error {
			for time.Since(began) < period {
				started, err := o.Start(ctx, "shop", nil)
				if err != nil {
					return err
				}
				run, err := o.Wait(ctx, started.ID)
				if err != nil {
					return err
				}
				if run.Status == flow.Completed {
					completed.Add(1)
				}
			}
			return nil
		})
	}
	err = callers.Wait()
	return float64(completed.Load()) / time.Since(began).Seconds(), err
}

func TestAnOutageHurtsOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	o := newOutage(t)
	for range 4 {
		o.launch("worker")
	}
	runs, _ := o.strike(300)
	parked := time.Now()
	o.Require(o.Begin("shop", nil), flow.Completed)
	o.awaitCalls(parked, 1)
	if most := o.busiestSecond(parked); most > 20 {
		t.Errorf("%d calls in a second", most)
	}
	if completed := o.restore(runs); completed != len(runs) {
		t.Errorf("%d of %d runs completed", completed, len(runs))
	}
	o.RequireTidy()
}

// The worker dies with both the probe and the only place under a limit.
func TestAnotherWorkerProbesWhenTheProberDies(t *testing.T) {
	t.Parallel()
	o := newOutage(t, "STRIDE_ENDPOINT_BANK_CONCURRENCY=1")
	prober := o.launch("worker")
	runs, _ := o.strike(15)
	parked := time.Now()
	o.hangs.Store(true)
	o.awaitCalls(parked, 1)
	o.launch("worker")
	prober.kill()
	if completed := o.restore(runs); completed != len(runs) {
		t.Errorf("%d of %d runs completed", completed, len(runs))
	}
}

// BenchmarkOutage has 4 workers and 5,000 runs meet an endpoint that is down for 30 s.
func BenchmarkOutage(b *testing.B) {
	const count, period = 5000, 30 * time.Second
	for b.Loop() {
		o := newOutage(b)
		for range 4 {
			o.launch("worker")
		}
		stridetest.Must(o.shopping(2 * time.Second))(b) // to warm up
		before := stridetest.Must(o.shopping(period / 3))(b)

		var during float64
		var shoppers errgroup.Group
		shoppers.Go(func() (err error) {
			during, err = o.shopping(period)
			return err
		})
		runs, opened := o.strike(count)
		if err := shoppers.Wait(); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(o.busiestSecond(opened)), "peak-calls/s-open")
		b.ReportMetric(100*during/before, "%-healthy-throughput")
		back := time.Now()
		b.ReportMetric(float64(o.restore(runs)), "completed-of-5000")
		b.ReportMetric(time.Since(back).Seconds(), "s-to-recover")
	}
}
