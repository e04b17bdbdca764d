package observability

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// exportEvery bounds the spans that a killed process loses. The SDK's own is 5 s.
const exportEvery = time.Second

func setUpTraces(ctx context.Context, process *resource.Resource, p protocol) (stop func(context.Context) error, err error) {
	var exporter sdktrace.SpanExporter
	switch p {
	case notExported:
		return func(context.Context) error { return nil }, nil
	case overHTTP:
		exporter, err = otlptracehttp.New(ctx)
	case overGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	}
	if err != nil {
		return nil, err
	}
	var batching []sdktrace.BatchSpanProcessorOption
	if setting("OTEL_BSP_SCHEDULE_DELAY") == "" {
		batching = append(batching, sdktrace.WithBatchTimeout(exportEvery))
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, batching...), sdktrace.WithResource(process))
	otel.SetTextMapPropagator(propagation.TraceContext{})
	otel.SetTracerProvider(provider)
	return provider.Shutdown, nil
}
