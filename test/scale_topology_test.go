package test

import (
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// BenchmarkScaleTopology has all of its servers on one machine, so it shows what
// replicas and partitions cost, and not what more masters gain.
func BenchmarkScaleTopology(b *testing.B) {
	const runs = 30_000
	for _, topology := range []struct {
		name  string
		start func(testing.TB) *redistest.Deployment
	}{
		{"alone", func(tb testing.TB) *redistest.Deployment { return redistest.Start(tb).Alone() }},
		{"replica", func(tb testing.TB) *redistest.Deployment { return redistest.StartSentinel(tb, 1).Deployment }},
		{"cluster", func(tb testing.TB) *redistest.Deployment { return redistest.StartCluster(tb, 0).Deployment }},
		{"cluster_with_replicas", func(tb testing.TB) *redistest.Deployment { return redistest.StartCluster(tb, 1).Deployment }},
	} {
		b.Run(topology.name, func(b *testing.B) {
			on := stridetest.On(b, topology.start(b))
			for _, program := range []string{"scheduler", "worker"} {
				launch(b, program, []string{"STRIDE_REDIS_URL=" + on.Redis.URL(), "STRIDE_ADMIN_TOKEN=" + apitest.Token}).awaitReady()
			}
			f, job := &fleet{t: b, client: on.Client}, on.Define("name: job\n"+echoJob)
			for b.Loop() {
				b.ReportMetric(f.runMany(b, runs, flow.Completed, job), "runs/s")
			}
		})
	}
}
