// Package observability sets up a process's traces and logs. It is the only
// part of Stride that imports the OpenTelemetry SDK.
package observability

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const shutdownTimeout = 2 * time.Second

// Setup installs a global tracer provider that exports by OTLP, if the standard
// OTEL_* variables name an endpoint or set OTEL_TRACES_EXPORTER=otlp; otherwise
// it changes nothing. OTEL_SERVICE_NAME overrides service. Spans are sent in the
// background, and dropped when the collector cannot keep up.
//
// shutdown sends the remaining spans. It takes at most two seconds, and works
// with a context that is already cancelled.
func Setup(ctx context.Context, service string) (shutdown func(context.Context) error, err error) {
	wanted, err := tracingWanted()
	if err != nil {
		return nil, err
	}
	if !wanted {
		return func(context.Context) error { return nil }, nil
	}
	process, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", service)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	exporter, err := newExporter(ctx)
	if err != nil {
		return nil, err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(process))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("tracing failed", "error", err) }))
	otel.SetTextMapPropagator(propagation.TraceContext{})
	otel.SetTracerProvider(provider)
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			return fmt.Errorf("send the last spans: %w", err)
		}
		return nil
	}, nil
}

func tracingWanted() (bool, error) {
	if setting("OTEL_SDK_DISABLED") == "true" {
		return false, nil
	}
	switch exporter := setting("OTEL_TRACES_EXPORTER"); exporter {
	case "":
		return otlpSetting("ENDPOINT") != "", nil
	case "otlp", "none":
		return exporter == "otlp", nil
	default:
		return false, fmt.Errorf("OTEL_TRACES_EXPORTER: expected otlp or none, got %q", exporter)
	}
}

func newExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	switch protocol := otlpSetting("PROTOCOL"); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL: expected http/protobuf or grpc, got %q", protocol)
	}
}

// otlpSetting prefers the variable for traces to the one for all signals.
func otlpSetting(name string) string {
	return cmp.Or(setting("OTEL_EXPORTER_OTLP_TRACES_"+name), setting("OTEL_EXPORTER_OTLP_"+name))
}

func setting(variable string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(variable))) }
