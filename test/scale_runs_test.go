package test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

const timerJob = `start: wait
nodes: {wait: {type: timer, until: "${due}"}}`

// lateness sets timers, and returns how long after its time each run ended.
func (f *fleet) lateness(b *testing.B, count int, due func(n int) time.Time) []time.Duration {
	ids, late := make([]string, count), make([]time.Duration, count)
	inParallel(b, count, func(n int) error {
		started, err := f.client.Start(b.Context(), "job", flow.Values{"due": due(n)})
		ids[n] = started.ID
		return err
	})
	if time.Now().After(due(0)) {
		b.Fatal("the first timer was due before the last was set")
	}
	time.Sleep(time.Until(due(count - 1)))
	redistest.Eventually(b, "every timer to fire", func() bool { // reading them all now would slow them
		return len(stridetest.Must(f.client.Runs(b.Context(), client.RunFilter{Status: flow.Waiting, Paging: client.Paging{Limit: 1}}))(b).Items) == 0
	})
	inParallel(b, count, func(n int) error {
		run, err := f.client.Result(b.Context(), ids[n])
		if err != nil {
			return err
		}
		if late[n] = run.EndedAt.Sub(due(n)); late[n] < 0 || run.Status != flow.Completed {
			return fmt.Errorf("run %s is %s, %v after its time", run.ID, run.Status, late[n])
		}
		return nil
	})
	return late
}

func BenchmarkScaleTimersAtOnce(b *testing.B) {
	atSizes(b, 5000, func(b *testing.B, size int) {
		f := quickFleet(b, 0, timerJob)
		due := time.Now().Add(time.Second + time.Duration(size)*time.Second/8000).Truncate(time.Millisecond)
		b.ReportMetric(percentile(f.lateness(b, size, func(int) time.Time { return due }), 100), "ms/last-timer")
	})
}

func BenchmarkScaleIdleTimers(b *testing.B) {
	f := quickFleet(b, 0, timerJob)
	for b.Loop() {
		first := time.Now().Add(time.Second).Truncate(time.Millisecond)
		late := f.lateness(b, 300, func(n int) time.Time { return first.Add(time.Duration(n) * 17 * time.Millisecond) })
		b.ReportMetric(percentile(late, 50), "ms/p50")
		b.ReportMetric(percentile(late, 99), "ms/p99")
	}
}

// A run takes an order of about this many KB, passes it whole to one action and
// keeps the result, and then goes through three small nodes.
func BenchmarkScaleVariables(b *testing.B) {
	atSizes(b, 10, func(b *testing.B, size int) {
		const runs = 2000
		f := quickFleet(b, 1, "start: copy\nnodes:\n  copy: {type: action, action: echo, with: {lines: \"${lines}\"}, set: {copied: \"${result.lines}\"}, next: n1}\n"+chain(3, `{n: "${n}"}`))
		lines := make([]flow.Values, size*16)
		for i := range lines {
			lines[i] = flow.Values{"sku": fmt.Sprintf("%016x", rand.Uint64()), "count": rand.N(100), "price": float64(rand.N(100_000)) / 100, "note": "é"}
		}
		input := flow.Values{"n": 1, "lines": json.RawMessage(stridetest.Must(json.Marshal(lines))(b))}
		run := func(int) error {
			_, err := f.runTo(flow.Completed, "job", input)
			return err
		}
		b.ReportMetric(medianMillis(51, func() { inParallel(b, 1, run) }), "ms/idle-run")
		began := time.Now()
		inParallel(b, runs, run)
		b.ReportMetric(runs/time.Since(began).Seconds(), "runs/s")
	})
}

func BenchmarkScaleIdleFleet(b *testing.B) {
	const window = 10 * time.Second
	atSizes(b, 2, func(b *testing.B, workers int) {
		f := quickFleet(b, workers, echoJob)
		f.runMany(b, 100, flow.Completed, "job")
		before := f.redisCPU()
		time.Sleep(window)
		b.ReportMetric(100*(f.redisCPU()-before).Seconds()/window.Seconds(), "%core")
	})
}

// Each worker has 32 handlers, so that the calls are the limit and not this machine.
func BenchmarkScaleWorkers(b *testing.B) {
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(50 * time.Millisecond) }))
	defer slow.Close()
	for b.Loop() {
		rates := map[int]float64{}
		for _, workers := range []int{1, 4} {
			f := quickFleet(b, workers, `start: call
nodes: {call: {type: action, action: http, with: {endpoint: slow, path: /}}}`,
				"STRIDE_ENDPOINT_SLOW="+slow.URL, "STRIDE_CONCURRENCY=32")
			rates[workers] = f.runMany(b, 3000*workers, flow.Completed, "job")
			b.ReportMetric(rates[workers], fmt.Sprint("runs/s-of-", workers))
			f.shutDown()
		}
		b.ReportMetric(rates[4]/rates[1], "times")
	}
}

func BenchmarkScaleWorkerMemory(b *testing.B) {
	f := quickFleet(b, 1, echoJob)
	for b.Loop() {
		for _, stretch := range []struct {
			runs int
			name string
		}{{100_000, "100k"}, {900_000, "1M"}} {
			f.runMany(b, stretch.runs, flow.Completed, "job")
			status := stridetest.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", f.workers[0].command.Process.Pid)))(b)
			kib := stridetest.Must(strconv.Atoi(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1])))(b)
			b.ReportMetric(float64(kib)/1024, "MiB-at-"+stretch.name)
		}
	}
}

// Chains of two lengths tell what a run costs Redis from what a node does.
func BenchmarkScaleRedisCost(b *testing.B) {
	const runs, short, long = 20_000, 1, 11
	for b.Loop() {
		var micros, bytes [long + 1]float64
		for _, length := range []int{short, long} {
			f := quickFleet(b, 1, "start: n1\nnodes:\n"+chain(length, `{n: "${n}"}`))
			stridetest.Must(f.redis.Client().ConfigSet(b.Context(), "auto-aof-rewrite-percentage", "0").Result())(b)
			cpu, memory := f.redisCPU(), f.redisInfo("Memory", "used_memory")
			f.runMany(b, runs, flow.Completed, "job")
			micros[length] = float64((f.redisCPU() - cpu).Microseconds()) / runs
			bytes[length] = (f.redisInfo("Memory", "used_memory") - memory) / runs
			f.shutDown()
		}
		for unit, cost := range map[string][]float64{"µs": micros[:], "B": bytes[:]} {
			node := (cost[long] - cost[short]) / (long - short)
			b.ReportMetric(node, unit+"/node")
			b.ReportMetric(cost[short]-short*node, unit+"/run")
		}
	}
}
