package observability_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"

	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/observability"
)

// setEnv replaces every OTEL_* variable with the given NAME=value entries.
func setEnv(t *testing.T, entries ...string) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

// export makes a span and a measurement, and returns the error of shutting down.
// The collector speaks HTTP/1 and, for gRPC, HTTP/2.
func export(t *testing.T, protocol string, collect http.HandlerFunc) error {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	collector := &http.Server{Handler: collect, Protocols: new(http.Protocols)}
	collector.Protocols.SetHTTP1(true)
	collector.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = collector.Serve(listener) }()
	defer collector.Close()

	setEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
	shutdown, err := observability.Setup(t.Context(), "the-service")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, span := otel.Tracer("test").Start(ctx, "the-span")
	span.End()
	counter, _ := otel.Meter("test").Int64Counter("the.counter")
	counter.Add(ctx, 1)
	cancel()
	return shutdown(ctx)
}

func TestSpansAndMetricsReachTheCollector(t *testing.T) {
	for protocol, paths := range map[string][]string{"": {"/v1/traces", "/v1/metrics"}, "grpc": {"TraceService/Export", "MetricsService/Export"}} {
		received := make(chan string, 2)
		err := export(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			received <- r.URL.Path + string(body)
			if protocol == "grpc" {
				w.Header().Set("Content-Type", "application/grpc")
				w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
				_, _ = w.Write(make([]byte, 5)) // the frame of an empty message
			}
		})
		if err != nil || len(received) != 2 {
			t.Fatalf("protocol %q: %d exports, %v", protocol, len(received), err)
		}
		got := <-received + <-received
		for _, want := range append(paths, "the-span", "the.counter", "the-service") {
			if !strings.Contains(got, want) {
				t.Errorf("protocol %q: no %q in %q", protocol, want, got)
			}
		}
	}
}

func TestShutdownGivesUpOnAStuckCollector(t *testing.T) {
	err := export(t, "", func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}

func TestNothingIsTracedUnlessAsked(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test"
	for _, c := range []struct {
		env     []string
		refused bool
	}{
		{},
		{env: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{env: []string{endpoint, "OTEL_TRACES_EXPORTER=none", "OTEL_METRICS_EXPORTER=none"}},
		{env: []string{"OTEL_METRICS_EXPORTER=prometheus, none"}},
		{env: []string{"OTEL_METRICS_EXPORTER=statsd"}, refused: true},
		{env: []string{"OTEL_TRACES_EXPORTER=zipkin"}, refused: true},
		{env: []string{endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=udp"}, refused: true},
	} {
		setEnv(t, c.env...)
		before := otel.GetTracerProvider()
		if _, err := observability.Setup(t.Context(), "s"); (err != nil) != c.refused || otel.GetTracerProvider() != before {
			t.Errorf("%v: error %v, provider %T", c.env, err, otel.GetTracerProvider())
		}
	}
}

func TestNewLogger(t *testing.T) {
	var out bytes.Buffer
	logger, err := observability.NewLogger(&out, "WARN", "json")
	if err != nil {
		t.Fatal(err)
	}
	logger.Info("hidden")
	action := call.WithScope(t.Context(), &call.Scope{Run: "r1", Node: "pay"})
	logger.With("a", 1).WarnContext(telemetry.Continue(action, "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-00"), "shown")
	if got := out.String(); strings.Contains(got, "hidden") || !strings.Contains(got, `"msg":"shown","a":1,"run":"r1","node":"pay","trace_id":"0af7651916cd43dd8448eb211c80319c"`) {
		t.Errorf("got %s", got)
	}
	for level, format := range map[string]string{"loud": "", "": "xml"} {
		if _, err := observability.NewLogger(&out, level, format); err == nil {
			t.Errorf("level %q and format %q were accepted", level, format)
		}
	}
}
