package test

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func BenchmarkScaleBatchDecisions(b *testing.B) {
	atSizes(b, 100, func(b *testing.B, size int) {
		const batches = 9
		f := quickFleet(b, 1, approvalJob)
		ids := make([]string, batches*size)
		inParallel(b, len(ids), func(n int) error {
			run, err := f.runTo(flow.Waiting, "job", nil)
			if err == nil {
				ids[n] = run.WaitingOn[0].ID
			}
			return err
		})
		b.ReportMetric(medianMillis(batches, func() {
			body := stridetest.Must(jsonx.Marshal(flow.Values{"decision": "approve", "ids": ids[:size]}))(b)
			reply := f.api.As("signer", "signers").Post("/v1/approvals/batch", string(body)).Want(http.StatusOK)
			if decided := strings.Count(reply.Body, `"status":200`); decided != size {
				b.Fatalf("%d of %d were decided", decided, size)
			}
			ids = ids[size:]
		}), "ms/batch")
	})
}

// One run in ten is parked at an approval, and the rest have completed.
func BenchmarkScaleLists(b *testing.B) {
	atSizes(b, 50_000, func(b *testing.B, size int) {
		f := quickFleet(b, 1, echoJob)
		f.api.Put("/v1/workflows/sign", "name: sign\n"+approvalJob).Want(http.StatusOK)
		f.runMany(b, size/10, flow.Waiting, "sign")
		f.runMany(b, size-size/10, flow.Completed, "job")
		for name, path := range map[string]string{"inbox": "/v1/approvals", "runs": "/v1/runs", "waiting": "/v1/runs?status=waiting"} {
			caller := f.api
			if name == "inbox" {
				caller = caller.As("signer", "signers")
			}
			var reply apitest.Reply
			b.ReportMetric(medianMillis(101, func() { reply = caller.Get(path) }), "ms/"+name)
			if page := apitest.Read[flow.Page[struct{}]](reply, http.StatusOK); len(page.Items) != client.DefaultLimit {
				b.Fatalf("%s gave %d items", path, len(page.Items))
			}
		}
	})
}

// Each stream follows a run of its own, through ten nodes that a signal sets off.
func BenchmarkScaleStreams(b *testing.B) {
	atSizes(b, 100, func(b *testing.B, size int) {
		f := quickFleet(b, 1, "start: go\nnodes:\n  go: {type: signal, signal: go, next: n1}\n"+chain(10, `{n: "${n}"}`))
		var open, ended sync.WaitGroup
		ids, addr := make([]string, size), f.schedulers[0].awaitReady()
		for n := range ids {
			ids[n] = stridetest.Must(f.runTo(flow.Waiting, "job", flow.Values{"n": n}))(b).ID
			open.Add(1)
			ended.Go(func() {
				if err := follow(b, "http://"+addr+"/v1/runs/"+ids[n]+"/events", sync.OnceFunc(open.Done)); err != nil {
					b.Error(err)
				}
			})
		}
		open.Wait()
		began := time.Now()
		inParallel(b, size, func(n int) error { return f.client.Signal(b.Context(), ids[n], "go", client.Signalling{}) })
		ended.Wait()
		b.ReportMetric(millis(time.Since(began)), "ms/all-ended")
	})
}

// follow reads a run's event stream to its end.
func follow(b *testing.B, url string, opened func()) error {
	defer opened()
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Accept": {"text/event-stream"}, "Authorization": {"Bearer " + apitest.Token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	opened()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), string(flow.RunEnded)) {
			return nil
		}
	}
	return fmt.Errorf("%s (%s) ended before its run did", url, response.Status)
}

// chain is the nodes n1 to n<length> in a row, which each echo a value.
func chain(length int, with string) string {
	var nodes strings.Builder
	for i := 1; i <= length; i++ {
		fmt.Fprintf(&nodes, "  n%d:\n    type: action\n    action: echo\n    with: %s\n    set: {n: \"${result.n + %d}\"}\n", i, with, i)
		if i < length {
			fmt.Fprintf(&nodes, "    next: [{when: n >= -%d, to: n%d}]\n", i, i+1)
		}
	}
	return nodes.String()
}

func BenchmarkScalePublish(b *testing.B) {
	atSizes(b, 200, func(b *testing.B, size int) {
		f, version := quickFleet(b, 0, echoJob), 0
		b.ReportMetric(medianMillis(5, func() {
			version++
			f.api.Put("/v1/workflows/job", "name: job\nstart: n1\nnodes:\n"+chain(size, fmt.Sprintf(`{n: "${n * %d}"}`, version))).Want(http.StatusOK)
		}), "ms/publish")
	})
}

func BenchmarkScaleCLI(b *testing.B) {
	program := filepath.Join(b.TempDir(), "stride")
	stridetest.Must(exec.CommandContext(b.Context(), "go", "build", "-buildvcs=false", "-o", program, "../cmd/stride").Output())(b)
	f := quickFleet(b, 1, echoJob)
	env := []string{"STRIDE_URL=http://" + f.schedulers[0].awaitReady(), "STRIDE_TOKEN=" + apitest.Token}
	for b.Loop() {
		for name, args := range map[string][]string{
			"help": {"--help"}, "validate": {"validate", "../examples/purchase/purchase.yaml"}, "start": {"start", "job", "--input", `{"n": 1}`},
		} {
			b.ReportMetric(medianMillis(31, func() {
				command := exec.CommandContext(b.Context(), program, args...)
				command.Env = env
				stridetest.Must(command.Output())(b)
			}), "ms/"+name)
		}
	}
}
