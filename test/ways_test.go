package test

import (
	"fmt"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
)

// BenchmarkWays starts small purchases in each way, against real processes,
// and counts them when every run has paid and ended.
func BenchmarkWays(b *testing.B) {
	for how, name := range []string{byClient: "go", byHTTP: "http", byAsynq: "asynq"} {
		for _, count := range []int{2_000, 20_000} {
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				f := newFleet(b, 1, 1)
				started := 0
				for b.Loop() {
					purchases := make([]purchase, count)
					for i := range purchases {
						started++
						purchases[i] = purchase{id: fmt.Sprint("po/", started), amount: "42"}
					}
					each(b, purchases, func(p purchase) error { return f.start(p, way(how), true) })
					redistest.Eventually(b, "every run to end", func() bool {
						return len(f.finance.keys("42")) >= started && len(f.runs(flow.Running)) == 0
					})
				}
				if completed := len(f.runs(flow.Completed)); completed != started {
					b.Fatalf("%d of %d runs completed", completed, started)
				}
				b.ReportMetric(float64(started)/b.Elapsed().Seconds(), "runs/s")
			})
		}
	}
}
