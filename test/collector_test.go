package test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// span is what the tests read of one, from either kind of collector.
type span struct {
	trace, id, parent, name string
	links                   []string          // span IDs
	tags                    map[string]string // its attributes, its process's, and "span.kind"
	whole                   string            // all that was stored
}

// collector takes spans by OTLP, and returns every span of the traces that hold a run.
type collector struct {
	url  string
	find func(run string) []span
}

func (c collector) env(more ...string) []string {
	return append(more, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, "OTEL_METRICS_EXPORTER=none", "OTEL_BSP_SCHEDULE_DELAY=20")
}

// newReceiver is a collector in this process.
func newReceiver(t *testing.T) collector {
	var (
		mu  sync.Mutex
		all []span
	)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender was killed
		}
		var batch tracepb.TracesData
		if err := proto.Unmarshal(body, &batch); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, process := range batch.ResourceSpans {
			for _, scope := range process.ScopeSpans {
				for _, s := range scope.Spans {
					all = append(all, fromOTLP(s, process.Resource.Attributes))
				}
			}
		}
	}))
	t.Cleanup(server.Close)
	return collector{server.URL, func(run string) []span {
		mu.Lock()
		defer mu.Unlock()
		traces := map[string]bool{}
		for _, s := range all {
			traces[s.trace] = traces[s.trace] || s.tags["stride.run.id"] == run
		}
		return slices.DeleteFunc(slices.Clone(all), func(s span) bool { return !traces[s.trace] })
	}}
}

func fromOTLP(s *tracepb.Span, process []*commonpb.KeyValue) span {
	kinds := map[tracepb.Span_SpanKind]string{tracepb.Span_SPAN_KIND_PRODUCER: "producer", tracepb.Span_SPAN_KIND_CONSUMER: "consumer"}
	read := span{
		trace: hex.EncodeToString(s.TraceId), id: hex.EncodeToString(s.SpanId), parent: hex.EncodeToString(s.ParentSpanId),
		name: s.Name, tags: map[string]string{"span.kind": kinds[s.Kind]}, whole: s.String(),
	}
	for _, tag := range slices.Concat(process, s.Attributes) {
		read.tags[tag.Key] = tag.Value.GetStringValue()
		if n, ok := tag.Value.Value.(*commonpb.AnyValue_IntValue); ok {
			read.tags[tag.Key] = fmt.Sprint(n.IntValue)
		}
	}
	for _, link := range s.Links {
		read.links = append(read.links, hex.EncodeToString(link.SpanId))
	}
	return read
}
