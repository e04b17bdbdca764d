package engine

import (
	"context"

	"github.com/hibiken/asynq"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/internal/queue"
)

const tracerName = "github.com/stride/stride"

// startSpan is the span under which all of a run's later spans go.
func startSpan(ctx context.Context, workflow, run string) (context.Context, trace.Span) {
	ctx, span := otel.Tracer(tracerName).Start(ctx, "start "+workflow, trace.WithSpanKind(trace.SpanKindProducer))
	if span.IsRecording() {
		span.SetAttributes(attribute.String("stride.run.id", run), attribute.String("stride.workflow", workflow))
	}
	return ctx, span
}

// traceParent is empty when ctx has no span.
func traceParent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	return headers[queue.TraceHeader]
}

// traced continues the trace in a task's headers.
func traced(ctx context.Context, t *asynq.Task) context.Context {
	if t.Headers()[queue.TraceHeader] == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(t.Headers()))
}
