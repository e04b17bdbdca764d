package engine

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/internal/graph"
	"github.com/stride/stride/internal/telemetry"
)

const workflowsPage = 100

// EachCurrent calls visit with the current version of each workflow, by name, or
// with why it cannot be read.
func (e *Engine) EachCurrent(ctx context.Context, visit func(name string, g *graph.Graph, err error)) error {
	for after := ""; ; {
		revisions, err := e.Workflows(ctx, after, workflowsPage)
		if err != nil || len(revisions) == 0 {
			return err
		}
		for _, r := range revisions {
			g, err := e.graph(ctx, r)
			visit(r.Workflow, g, err)
			after = r.Workflow
		}
	}
}

// TraceID returns that of a run's spans, or "" if this run or process has none.
func (e *Engine) TraceID(ctx context.Context, run string) (string, error) {
	first, err := e.Events(ctx, run, 0, 1)
	if err != nil || len(first) == 0 || telemetry.Unsampled(first[0].Run.Trace) {
		return "", err
	}
	span := trace.SpanContextFromContext(e.inTrace(context.Background(), run, first[0].Run.Trace))
	if !span.HasTraceID() {
		return "", nil
	}
	return span.TraceID().String(), nil
}
