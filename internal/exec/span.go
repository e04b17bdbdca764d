package exec

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

const tracerName = "github.com/stride/stride"

// describe records a call on its span, leaving out the input and the result.
func describe(span trace.Span, c *Call, outcome Outcome) {
	span.SetAttributes(
		attribute.String("stride.run.id", c.Run),
		attribute.String("stride.workflow", c.Workflow),
		attribute.String("stride.node", c.Node),
		attribute.String("stride.action", c.Action),
		attribute.Int("stride.attempt", c.Attempt),
	)
	switch {
	case outcome.Failure != nil:
		span.SetAttributes(attribute.String("error.type", string(outcome.Failure.Kind)))
		span.SetStatus(codes.Error, outcome.Failure.Message)
	case outcome.Postpone > 0:
		span.SetAttributes(attribute.String("stride.postponed", outcome.Reason))
	}
}
