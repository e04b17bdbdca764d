// Package observability sets up a process's traces, metrics and logs. It is the
// only part of Stride that imports the OpenTelemetry SDK.
package observability

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/sync/errgroup"
)

const shutdownTimeout = 2 * time.Second

// Setup installs a global meter provider, which [Metrics] serves. If the standard
// OTEL_* variables name an OTLP endpoint or exporter, it also exports metrics
// there, and installs a global tracer provider that does so, with the W3C
// Trace Context propagator. OTEL_SERVICE_NAME overrides service. Spans are sent
// in the background, and dropped when the collector cannot keep up. Call it
// before anything connects to Redis.
//
// shutdown sends what remains. It takes at most two seconds, and works with a
// context that is already cancelled.
func Setup(ctx context.Context, service string) (shutdown func(context.Context) error, err error) {
	if setting("OTEL_SDK_DISABLED") == "true" {
		return func(context.Context) error { return nil }, nil
	}
	traces, tracesErr := otlpProtocol("TRACES")
	metrics, metricsErr := otlpProtocol("METRICS", "prometheus")
	if err := cmp.Or(tracesErr, metricsErr); err != nil {
		return nil, err
	}
	process, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", service), instance()),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("telemetry failed", "error", err) }))
	stopMetrics, err := setUpMetrics(ctx, process, metrics)
	if err != nil {
		return nil, err
	}
	stopTraces, err := setUpTraces(ctx, process, traces)
	if err != nil {
		return nil, errors.Join(err, stopMetrics(ctx))
	}
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		var both errgroup.Group
		both.Go(func() error { return stopTraces(ctx) })
		both.Go(func() error { return stopMetrics(ctx) })
		if err := both.Wait(); err != nil {
			return fmt.Errorf("send the last spans and metrics: %w", err)
		}
		return nil
	}, nil
}

// instance keeps the metrics of two workers from overwriting each other.
func instance() attribute.KeyValue {
	return attribute.String("service.instance.id", uuid.NewString())
}

// protocol is how a signal is exported by OTLP.
type protocol string

const (
	notExported protocol = ""
	overHTTP    protocol = "http/protobuf"
	overGRPC    protocol = "grpc"
)

// otlpProtocol reads the variables of a signal. others are exporters besides
// OTLP that it may name.
func otlpProtocol(signal string, others ...string) (protocol, error) {
	otlp := func(name string) string {
		return cmp.Or(setting("OTEL_EXPORTER_OTLP_"+signal+"_"+name), setting("OTEL_EXPORTER_OTLP_"+name))
	}
	variable, known := "OTEL_"+signal+"_EXPORTER", append([]string{"otlp", "none"}, others...)
	exporters := strings.Fields(strings.ReplaceAll(setting(variable), ",", " "))
	for _, exporter := range exporters {
		if !slices.Contains(known, exporter) {
			return notExported, fmt.Errorf("%s: expected %s, got %q", variable, strings.Join(known, " or "), exporter)
		}
	}
	if !slices.Contains(exporters, "otlp") && (len(exporters) > 0 || otlp("ENDPOINT") == "") {
		return notExported, nil
	}
	p := cmp.Or(protocol(otlp("PROTOCOL")), overHTTP)
	if p != overHTTP && p != overGRPC {
		return notExported, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL: expected http/protobuf or grpc, got %q", p)
	}
	return p, nil
}

func setting(variable string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(variable))) }
