package test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func BenchmarkScaleEach(b *testing.B) {
	timeOneRun(b, 1000, `start: split
nodes:
  split: {type: parallel, each: "${lists.range(n)}", as: i, branch: work, merge: join}
  work: {type: action, action: echo, with: {i: "${i}"}, set: {part: "${result.i}"}}
  join: {type: merge, collect: {parts: "${part}"}}`)
}

func BenchmarkScaleLoop(b *testing.B) {
	timeOneRun(b, 2000, `start: [{to: work, set: {i: 0}}]
nodes:
  work: {type: action, action: echo, with: {i: "${i + 1}"}, set: {i: "${result.i}"}, next: [{when: i < n, to: work}, {to: done}]}
  done: {type: end}`)
}

// timeOneRun times a job whose size is n, without and with 1 MiB of variables that it leaves alone.
func timeOneRun(b *testing.B, usual int, job string) {
	atSizes(b, usual, func(b *testing.B, size int) {
		f := quickFleet(b, 1, job)
		for unit, bytes := range map[string]int{"ms/run": 0, "ms/run-with-1MiB": 1 << 20} {
			b.ReportMetric(medianMillis(3, func() {
				stridetest.Must(f.runTo(flow.Completed, "job", flow.Values{"n": size, "untouched": strings.Repeat("x", bytes)}))(b)
			}), unit)
		}
	})
}

// A chain of three runs beside a call that takes 20 s.
func BenchmarkScaleSlowSibling(b *testing.B) {
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(20 * time.Second):
		case <-r.Context().Done():
		}
	}))
	b.Cleanup(slow.Close)
	f := quickFleet(b, 1, `start: split
nodes:
  split: {type: parallel, branches: [slow, n1], merge: join}
  slow: {type: action, action: http, with: {endpoint: slow, path: /}}
  join: {type: merge}
`+chain(3, `{n: "${n}"}`), "STRIDE_ENDPOINT_SLOW="+slow.URL)
	for b.Loop() {
		run := stridetest.Must(f.client.Start(b.Context(), "job", flow.Values{"n": 0}))(b)
		for event, err := range f.client.WatchStream(b.Context(), run.ID, 0) {
			if err != nil || event.Node == "slow" && event.Type != flow.NodeStarted {
				b.Fatalf("%+v: %v", event, err)
			}
			if event.Node == "n3" && event.Type == flow.NodeCompleted {
				b.ReportMetric(millis(event.At.Sub(run.StartedAt)), "ms/chain")
				break
			}
		}
	}
}
