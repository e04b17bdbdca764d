package telemetry

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/internal/action/call"
)

// TraceID is for a log line. With no trace it is empty, and slog leaves it out.
func TraceID(ctx context.Context) slog.Attr {
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return slog.String("trace_id", span.TraceID().String())
	}
	return slog.Attr{}
}

// Correlated adds to each line the run, node and trace of its context.
func Correlated(h slog.Handler) slog.Handler {
	if _, already := h.(correlated); already {
		return h
	}
	return correlated{h}
}

type correlated struct{ slog.Handler }

func (h correlated) Handle(ctx context.Context, r slog.Record) error {
	r = r.Clone()
	if scope := call.ScopeOf(ctx); scope.Run != "" {
		r.AddAttrs(slog.String("run", scope.Run), slog.String("node", scope.Node))
	}
	r.AddAttrs(TraceID(ctx))
	return h.Handler.Handle(ctx, r)
}

func (h correlated) WithAttrs(attrs []slog.Attr) slog.Handler {
	return correlated{h.Handler.WithAttrs(attrs)}
}

func (h correlated) WithGroup(name string) slog.Handler { return correlated{h.Handler.WithGroup(name)} }
