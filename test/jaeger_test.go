//go:build jaeger

package test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"testing"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestOneTraceInJaeger(t *testing.T) { checkOneTrace(t, startJaeger(t)) }

func startJaeger(t *testing.T) collector {
	program := stridetest.Must(exec.LookPath("jaeger"))(t)
	addresses := freeAddresses(t, 3)
	otlp, query := addresses[0], addresses[1]
	env := []string{"OTLP_ADDRESS=" + otlp, "QUERY_ADDRESS=" + query, "GRPC_ADDRESS=" + addresses[2], "OTEL_TRACES_SAMPLER=always_off"}
	launchFile(t, program, env, "--config", "jaeger.yaml").awaitLog("Everything is ready")
	return collector{"http://" + otlp, func(run string) (spans []span) {
		search := url.Values{"service": {"stride-scheduler"}, "tags": {fmt.Sprintf(`{"stride.run.id": %q}`, run)}}
		reply := apitest.New(t, query).Get("/api/traces?" + search.Encode()).Want(http.StatusOK)
		var found struct{ Data []jaegerTrace }
		if err := json.Unmarshal([]byte(reply.Body), &found); err != nil {
			t.Fatal(err)
		}
		for _, trace := range found.Data {
			spans = append(spans, trace.spans()...)
		}
		return spans
	}}
}

func freeAddresses(t *testing.T, n int) (addresses []string) {
	for range n {
		listener := stridetest.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

type jaegerTags []struct {
	Key   string
	Value any
}

type jaegerTrace struct {
	Processes map[string]struct{ Tags jaegerTags }
	Spans     []struct {
		TraceID, SpanID, OperationName, ProcessID string
		References                                []struct{ RefType, TraceID, SpanID string }
		Tags                                      jaegerTags
		Logs                                      []struct{ Fields jaegerTags }
	}
}

func (j *jaegerTrace) spans() (spans []span) {
	for _, s := range j.Spans {
		read := span{trace: s.TraceID, id: s.SpanID, name: s.OperationName, tags: map[string]string{}, whole: fmt.Sprint(s)}
		for _, tag := range append(s.Tags, j.Processes[s.ProcessID].Tags...) {
			read.tags[tag.Key] = fmt.Sprint(tag.Value)
		}
		for _, ref := range s.References {
			if ref.RefType == "CHILD_OF" && ref.TraceID == s.TraceID {
				read.parent = ref.SpanID
			} else {
				read.links = append(read.links, ref.SpanID)
			}
		}
		spans = append(spans, read)
	}
	return spans
}
