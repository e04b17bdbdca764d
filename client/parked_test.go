package client_test

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

// BenchmarkParkedApprovals parks the example purchase 100,000 times, with a
// generated ID and a starter, and compares that with 1,000.
func BenchmarkParkedApprovals(b *testing.B) {
	const few, many = 1000, 100_000
	for b.Loop() {
		f := stridetest.Running(b)
		name := f.Define(string(purchase.Definition))
		park := func(count int) {
			var starts errgroup.Group
			starts.SetLimit(200)
			for i := range count {
				starts.Go(func() error {
					_, err := f.Start(b.Context(), name, flow.Values{"amount": 5001 + i}, client.WithStarter(fmt.Sprint("employee", i%500)), client.WithWait(time.Minute))
					return err
				})
			}
			if err := starts.Wait(); err != nil {
				b.Fatal(err)
			}
		}
		park(few)
		bytes, goroutines, page := usedMemory(b, f), runtime.NumGoroutine(), inboxPage(b, f)
		park(many - few)
		b.ReportMetric((usedMemory(b, f)-bytes)/(many-few), "redis-B/approval")
		b.ReportMetric(float64(runtime.NumGoroutine()-goroutines), "more-goroutines")
		b.ReportMetric(page.Seconds()*1000, "ms/page-of-1k")
		b.ReportMetric(inboxPage(b, f).Seconds()*1000, "ms/page-of-100k")
	}
}

// usedMemory waits until no task is left.
func usedMemory(b *testing.B, f *stridetest.Fleet) float64 {
	redistest.Eventually(b, "every task is acknowledged", func() bool {
		return stridetest.Must(f.Inspector().GetQueueInfo(tasks.SchedulerQueue))(b).Size == 0
	})
	info := stridetest.Must(f.Redis.Client().InfoMap(b.Context(), "memory").Result())(b)
	return stridetest.Must(strconv.ParseFloat(info["Memory"]["used_memory"], 64))(b)
}

// inboxPage is the median time of a manager's first page.
func inboxPage(b *testing.B, f *stridetest.Fleet) time.Duration {
	times := make([]time.Duration, 201)
	for i := range times {
		began := time.Now()
		page := stridetest.Must(f.Approvals(b.Context(), client.ApprovalFilter{Actor: person("alice", "managers")}))(b)
		if times[i] = time.Since(began); len(page.Items) != client.DefaultLimit {
			b.Fatalf("a page of %d", len(page.Items))
		}
	}
	slices.Sort(times)
	return times[len(times)/2]
}
