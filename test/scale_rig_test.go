package test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// The benchmarks named Scale time one job each, at a usual size and at ten times
// that, against real processes.

func atSizes(b *testing.B, usual int, run func(b *testing.B, size int)) {
	for _, size := range []int{usual, 10 * usual} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				run(b, size)
			}
			b.ReportMetric(0, "ns/op") // which would include the set-up
		})
	}
}

// quickFleet syncs once a second, and has a workflow named "job".
func quickFleet(b *testing.B, workers int, job string, env ...string) *fleet {
	f := newFleet(b, 1, workers, env...)
	stridetest.Must(f.redis.Client().ConfigSet(b.Context(), "appendfsync", "everysec").Result())(b)
	f.api.Put("/v1/workflows/job", "name: job\n"+job).Want(http.StatusOK)
	return f
}

const (
	echoJob = `start: copy
nodes: {copy: {type: action, action: echo, with: {n: "${n}"}, set: {copied: "${result.n}"}}}`
	approvalJob = `start: sign
nodes: {sign: {type: approval, assignees: ["group:signers"]}}`
)

// inParallel calls do with each number below count, 256 at a time.
func inParallel(b *testing.B, count int, do func(n int) error) {
	calls, ctx := errgroup.WithContext(b.Context())
	calls.SetLimit(256)
	for n := 0; n < count && ctx.Err() == nil; n++ {
		calls.Go(func() error { return do(n) })
	}
	if err := calls.Wait(); err != nil {
		b.Fatal(err)
	}
}

// runTo starts a run, and returns it once it has reached a status.
func (f *fleet) runTo(want flow.Status, workflow string, input flow.Values) (flow.Run, error) {
	started, err := f.client.Start(f.t.Context(), workflow, input, client.WithWait(time.Minute))
	if err == nil && started.Status != want {
		err = fmt.Errorf("run %s is %s, want %s: %v", started.ID, started.Status, want, started.Incidents)
	}
	return started.Run, err
}

// runMany returns how many runs a second reached a status.
func (f *fleet) runMany(b *testing.B, count int, want flow.Status, workflow string) float64 {
	began := time.Now()
	inParallel(b, count, func(n int) error {
		_, err := f.runTo(want, workflow, flow.Values{"n": n})
		return err
	})
	return float64(count) / time.Since(began).Seconds()
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

func percentile(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return millis(times[(len(times)-1)*percent/100])
}

func medianMillis(repeats int, do func()) float64 {
	times := make([]time.Duration, repeats)
	for i := range times {
		began := time.Now()
		do()
		times[i] = time.Since(began)
	}
	return percentile(times, 50)
}

// redisInfo sums fields of a section of INFO.
func (f *fleet) redisInfo(section string, fields ...string) (sum float64) {
	info := stridetest.Must(f.redis.Client().InfoMap(f.t.Context(), section).Result())(f.t)
	for _, field := range fields {
		sum += stridetest.Must(strconv.ParseFloat(info[section][field], 64))(f.t)
	}
	return sum
}

func (f *fleet) redisCPU() time.Duration {
	return time.Duration(f.redisInfo("CPU", "used_cpu_user", "used_cpu_sys") * float64(time.Second))
}

// shutDown frees the machine for the next fleet of a benchmark.
func (f *fleet) shutDown() {
	_ = f.client.Close() // or it would go on asking for Redis
	f.killAll()
}
