package telemetry_test

import (
	"testing"

	"go.opentelemetry.io/otel"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/stride/stride/internal/telemetry"
)

// incomparable is a provider such as a program may wrap around the SDK's.
type incomparable struct {
	trace.TracerProvider
	_ []string
}

func TestTheTracerFollowsTheGlobalProvider(t *testing.T) {
	if telemetry.Tracer() != nil {
		t.Error("it traces with no provider")
	}
	for _, c := range []struct {
		provider trace.TracerProvider
		traces   bool
	}{
		{sdktrace.NewTracerProvider(), true},
		{noop.NewTracerProvider(), false},
		{incomparable{TracerProvider: sdktrace.NewTracerProvider()}, true},
		{noop.NewTracerProvider(), false},
	} {
		otel.SetTracerProvider(c.provider)
		for range 2 { // the second is remembered
			if traces := telemetry.Tracer() != nil; traces != c.traces {
				t.Errorf("%T: traces is %v", c.provider, traces)
			}
		}
	}
}
