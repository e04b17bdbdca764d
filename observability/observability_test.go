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

// exportOneSpan returns the error of shutting down. The collector speaks
// HTTP/1 and, for gRPC, HTTP/2.
func exportOneSpan(t *testing.T, protocol string, collect http.HandlerFunc) error {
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
	cancel()
	return shutdown(ctx)
}

func TestSpansReachTheCollector(t *testing.T) {
	for protocol, path := range map[string]string{"": "/v1/traces", "grpc": "TraceService/Export"} {
		received := make(chan string, 1)
		err := exportOneSpan(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			received <- r.URL.Path + string(body)
			if protocol == "grpc" {
				w.Header().Set("Content-Type", "application/grpc")
				w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
				_, _ = w.Write(make([]byte, 5)) // the frame of an empty message
			}
		})
		if err != nil || len(received) == 0 {
			t.Fatalf("protocol %q: %d exports, %v", protocol, len(received), err)
		}
		if got := <-received; !strings.Contains(got, path) || !strings.Contains(got, "the-span") || !strings.Contains(got, "the-service") {
			t.Errorf("protocol %q: got %q", protocol, got)
		}
	}
}

func TestShutdownGivesUpOnAStuckCollector(t *testing.T) {
	err := exportOneSpan(t, "", func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
}

func TestNothingIsInstalledUnlessAsked(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.test"
	for _, c := range []struct {
		env     []string
		refused bool
	}{
		{},
		{env: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{env: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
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
	logger.Warn("shown")
	if got := out.String(); strings.Contains(got, "hidden") || !strings.Contains(got, `"msg":"shown"`) {
		t.Errorf("got %s", got)
	}
	for level, format := range map[string]string{"loud": "", "": "xml"} {
		if _, err := observability.NewLogger(&out, level, format); err == nil {
			t.Errorf("level %q and format %q were accepted", level, format)
		}
	}
}
