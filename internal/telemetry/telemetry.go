// Package telemetry holds what Stride's spans, metrics and log lines share. It
// uses only the OpenTelemetry API, and whichever providers are global.
package telemetry

import (
	"context"
	"reflect"
	"strconv"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope  = "github.com/stride/stride"
	header = "traceparent"
)

// The attributes that several packages set.
const (
	RunID     = attribute.Key("stride.run.id")
	Workflow  = attribute.Key("stride.workflow")
	Node      = attribute.Key("stride.node")
	Attempt   = attribute.Key("stride.attempt")
	Breaker   = attribute.Key("stride.breaker")
	ErrorType = attribute.Key("error.type")
)

type tracing struct {
	provider trace.TracerProvider
	tracer   trace.Tracer
	canEqual bool // OpenTelemetry allows a provider on which == panics
}

func (t *tracing) isOf(provider trace.TracerProvider) bool {
	if t.canEqual {
		return t.provider == provider
	}
	return reflect.TypeOf(t.provider) == reflect.TypeOf(provider)
}

var current atomic.Pointer[tracing]

// Tracer is nil in a process that does not trace.
func Tracer() trace.Tracer {
	provider := otel.GetTracerProvider()
	if t := current.Load(); t != nil && t.isOf(provider) {
		return t.tracer
	}
	t := &tracing{provider, provider.Tracer(scope), reflect.ValueOf(provider).Comparable()}
	// Only a real provider makes up IDs. The probe never ends, so it is not exported.
	if _, probe := t.tracer.Start(context.Background(), "probe"); !probe.SpanContext().IsValid() {
		t.tracer = nil
	}
	current.Store(t)
	return t.tracer
}

// Meter makes Stride's instruments.
func Meter() metric.Meter { return otel.Meter(scope) }

// Parent is the W3C traceparent of ctx's span, or empty if it has none.
func Parent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	var c carrier
	propagation.TraceContext{}.Inject(ctx, &c)
	return string(c)
}

// Continue puts the span that a traceparent names in ctx.
func Continue(ctx context.Context, parent string) context.Context {
	if parent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, new(carrier(parent)))
}

// Unsampled reports whether a traceparent says that its trace is not recorded.
func Unsampled(parent string) bool {
	if parent == "" {
		return false
	}
	flags, _ := strconv.ParseUint(parent[len(parent)-1:], 16, 8)
	return !trace.TraceFlags(flags).IsSampled()
}

// carrier holds only a traceparent, and so costs no map.
type carrier string

func (*carrier) Keys() []string { return []string{header} }

func (c *carrier) Get(key string) string {
	if key != header {
		return ""
	}
	return string(*c)
}

func (c *carrier) Set(key, value string) {
	if key == header {
		*c = carrier(value)
	}
}
