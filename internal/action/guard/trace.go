package guard

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/breaker/fleet"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/telemetry"
)

// traceOpening marks the span of a call during which its breaker opened.
func traceOpening(ctx context.Context, d *dependency, before *fleet.Epoch) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() && !before.State().Open() && d.breaker.Epoch().State().Open() {
		span.AddEvent("breaker.opened", trace.WithAttributes(telemetry.Breaker.String(d.name)))
	}
}

// traceProbe marks the span of a probe, and passes its outcome on.
func traceProbe(ctx context.Context, d *dependency, outcome exec.Outcome) exec.Outcome {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		event := "breaker.probed"
		if outcome.Verdict() == breaker.Success {
			event = "breaker.closed"
		}
		span.AddEvent(event, trace.WithAttributes(telemetry.Breaker.String(d.name)))
	}
	return outcome
}
