package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
)

// Every span of a run hangs directly on its start span. A process that is killed
// loses its last spans, and in a deeper tree would leave their children orphans.

const (
	superstepKey = attribute.Key("stride.superstep")
	// maxSpanEvents keeps the span of a wide parallel small.
	maxSpanEvents = 32
)

var (
	asProducer = trace.WithSpanKind(trace.SpanKindProducer)
	asConsumer = trace.WithSpanKind(trace.SpanKindConsumer)
	noSpan     = trace.SpanFromContext(context.Background())
)

func messaging(operation, kind string) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("messaging.system", "asynq"),
		attribute.String("messaging.operation.name", operation),
		attribute.String("messaging.operation.type", kind),
	}
}

// startSpan is the creation context of all of a run's tasks. The sampler decides
// here for the whole run.
func startSpan(ctx context.Context, workflow string) (context.Context, trace.Span) {
	tracer := telemetry.Tracer()
	if tracer == nil {
		return ctx, noSpan
	}
	return tracer.Start(ctx, "start "+workflow, asProducer)
}

// endStartSpan names the run only if this start created it, so that a search by
// run ID finds one trace however often the start was repeated.
func endStartSpan(span trace.Span, workflow, run string, err error) {
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(append(messaging("start", "send"), telemetry.Workflow.String(workflow))...)
	switch {
	case err == nil:
		span.SetAttributes(telemetry.RunID.String(run))
	case errors.Is(err, store.ErrRace):
		span.SetAttributes(attribute.String("stride.run.exists", run))
	case refused(err):
		markFailed(span, "refused")
	default:
		markFailed(span, "_OTHER")
	}
	span.End()
}

// markFailed takes no error, whose text may quote a variable.
func markFailed(span trace.Span, kind string) {
	span.SetAttributes(telemetry.ErrorType.String(kind))
	span.SetStatus(codes.Error, kind)
}

// tracerFor is nil if no span of the run with this traceparent is wanted.
func tracerFor(parent string) trace.Tracer {
	if telemetry.Unsampled(parent) {
		return nil
	}
	return telemetry.Tracer()
}

// inTrace puts ctx in a run's trace. A run whose starter did not trace has no
// start span: its spans are roots, under a trace ID that every process derives.
func (e *Engine) inTrace(ctx context.Context, run, parent string) context.Context {
	if parent != "" || telemetry.Tracer() == nil {
		return telemetry.Continue(ctx, parent)
	}
	eldest, _, _ := strings.Cut(run, step.IDSeparator)
	sum := sha256.Sum256([]byte(e.Store.Installation + eldest))
	return trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID(sum[:16])}))
}

// runLog is for a rare line about a run whose trace is not at hand.
func (e *Engine) runLog(ctx context.Context, log *slog.Logger, run string) *slog.Logger {
	if states, err := e.Store.Runs.ReadParts(ctx, []store.Part{{Run: run}}); err == nil && states[0] != nil {
		log = log.With(telemetry.TraceID(e.inTrace(ctx, run, states[0].Trace)))
	}
	return log.With("run", run)
}

// runOfTask reads the ID of a task that Stride enqueued.
func runOfTask(ctx context.Context) string {
	id, _ := asynq.GetTaskID(ctx)
	return id[:max(strings.LastIndexByte(id, ':'), 0)]
}

// nodeSpan begins the span of one delivery of a node's task.
func (s *Server) nodeSpan(ctx context.Context, t *asynq.Task) (context.Context, trace.Span) {
	parent := t.Headers()[asynqx.TraceHeader]
	tracer := tracerFor(parent)
	if tracer == nil && s.Executor == nil {
		return ctx, noSpan
	}
	if tracer == nil {
		return telemetry.Continue(ctx, parent), noSpan // calls still pass the trace on
	}
	ctx, span := tracer.Start(s.inTrace(ctx, runOfTask(ctx), parent), "process", asConsumer)
	if !span.IsRecording() {
		return ctx, span
	}
	var task struct {
		store.Subject
		Node      string `json:"node"`
		Branch    int    `json:"branch"`
		Superstep int    `json:"superstep"`
	}
	_ = jsonx.Unmarshal(t.Payload(), &task) // the handler refuses a bad payload
	id, _ := asynq.GetTaskID(ctx)
	destination, _ := asynq.GetQueueName(ctx)
	span.SetName(strings.TrimSpace("process " + task.Node))
	span.SetAttributes(append(messaging("process", "process"),
		attribute.String("messaging.destination.name", destination), attribute.String("messaging.message.id", id),
		telemetry.RunID.String(task.Run), telemetry.Workflow.String(task.Workflow), telemetry.Node.String(task.Node),
		nodeTypeKey.String(strings.TrimPrefix(t.Type(), store.TypePrefix)), attribute.Int("stride.branch", task.Branch))...)
	if task.Superstep != 0 {
		span.SetAttributes(superstepKey.Int(task.Superstep))
	}
	return exec.Lend(ctx, span), span
}

func endNodeSpan(span trace.Span, err error) {
	switch {
	case !span.IsRecording():
		return
	case errors.Is(err, store.ErrStale):
		span.SetAttributes(attribute.Bool("stride.stale", true))
	case err != nil:
		markFailed(span, "_OTHER")
	}
	span.End()
}

// traceCommit records a commit that began at a given time. That of a command is
// named for its first event, and links to the caller's span.
func (e *Engine) traceCommit(ctx context.Context, tracer trace.Tracer, c *store.Commit, events []flow.Event, began time.Time) {
	head, first := &c.State.Head, events[0].Type
	if first == flow.Output { // an action may emit without end
		return
	}
	name, options := "superstep", []trace.SpanStartOption{trace.WithTimestamp(began)}
	if c.Claim == nil && c.Drain == "" && first != flow.RunStarted {
		name = string(first)
		if caller := trace.LinkFromContext(ctx); caller.SpanContext.IsValid() {
			options = append(options, trace.WithLinks(caller))
		}
	}
	_, span := tracer.Start(e.inTrace(ctx, head.ID, head.Trace), name, options...)
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(telemetry.RunID.String(head.ID), telemetry.Workflow.String(head.Workflow),
		superstepKey.Int(head.Superstep), statusKey.String(string(head.Status())))
	for i := range events {
		event := &events[i]
		if event.Type == flow.IncidentRaised {
			markFailed(span, string(event.Error.Kind))
		}
		if i < maxSpanEvents {
			span.AddEvent(string(event.Type), trace.WithAttributes(eventAttributes(event)...))
		}
	}
	span.End()
}

// eventAttributes leaves out all that users or their services wrote.
func eventAttributes(e *flow.Event) []attribute.KeyValue {
	all := append(make([]attribute.KeyValue, 0, 3), attribute.Int("stride.seq", e.Seq))
	if e.Node != "" {
		all = append(all, telemetry.Node.String(e.Node))
	}
	if e.Decision != "" {
		all = append(all, attribute.String("stride.decision", string(e.Decision)))
	}
	if e.Error != nil {
		all = append(all, telemetry.ErrorType.String(string(e.Error.Kind)))
	}
	return all
}

// TraceID returns that of a run's spans, or "" if this run or process has none.
func (e *Engine) TraceID(ctx context.Context, run string) (string, error) {
	first, err := e.Store.Runs.Events(ctx, run, 0, 1)
	if err != nil || len(first) == 0 || telemetry.Unsampled(first[0].Run.Trace) {
		return "", err
	}
	span := trace.SpanContextFromContext(e.inTrace(context.Background(), run, first[0].Run.Trace))
	if !span.HasTraceID() {
		return "", nil
	}
	return span.TraceID().String(), nil
}
