package exec

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/internal/telemetry"
)

var noSpan = trace.SpanFromContext(context.Background())

// lent is a span that its owner ends.
type lent struct{ trace.Span }

func (lent) End(...trace.SpanEndOption) {}

// Lend has an attempt describe itself on the span of the task that brought it,
// and begin none of its own.
func Lend(ctx context.Context, span trace.Span) context.Context {
	return trace.ContextWithSpan(ctx, lent{span})
}

func startSpan(ctx context.Context, name string) (context.Context, trace.Span) {
	outer := trace.SpanFromContext(ctx)
	if task, ok := outer.(lent); ok {
		return trace.ContextWithSpan(ctx, task.Span), task
	}
	tracer := telemetry.Tracer()
	if parent := outer.SpanContext(); tracer == nil || parent.IsValid() && !parent.IsSampled() {
		return ctx, noSpan
	}
	return tracer.Start(ctx, name)
}

// describe records a call on its span. It leaves out the input, the result and
// the text of an error, which may quote either.
func describe(span trace.Span, c *Call, outcome Outcome) {
	span.SetAttributes(telemetry.RunID.String(c.Run), telemetry.Workflow.String(c.Workflow), telemetry.Node.String(c.Node),
		attribute.String("stride.action", c.Action), telemetry.Attempt.Int(c.Attempt))
	switch {
	case outcome.Failure != nil:
		span.SetAttributes(telemetry.ErrorType.String(string(outcome.Failure.Kind)))
		span.SetStatus(codes.Error, string(outcome.Failure.Kind))
	case outcome.Postpone > 0:
		span.SetAttributes(attribute.Bool("stride.postponed", true))
	}
	if outcome.Parked != "" {
		span.SetAttributes(telemetry.Breaker.String(outcome.Parked))
	}
}
