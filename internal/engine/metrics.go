package engine

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
)

const (
	nodeTypeKey = attribute.Key("stride.node.type")
	statusKey   = attribute.Key("stride.status")
)

var (
	inSeconds    = metric.WithUnit("s")
	machineScale = metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300)
	humanScale   = metric.WithExplicitBucketBoundaries(1, 10, 60, 300, 900, 3600, 4*3600, 8*3600, 24*3600, 72*3600, 168*3600, 720*3600)
)

// meters measure what this process handles and commits.
type meters struct {
	nodeDuration, approvalWait, timerLateness metric.Float64Histogram
	ended, incidents                          metric.Int64Counter

	// Labels are kept, since building them costs more than recording.
	byTaskType sync.Map // string -> []metric.RecordOption
	byEnding   sync.Map // ending -> metric.MeasurementOption

	zeroing sync.Mutex
	zeroed  map[string]bool // by workflow
}

// ending is how a run or an approval has ended.
type ending struct{ workflow, status string }

func newMeters() (*meters, error) {
	m, meter := &meters{zeroed: map[string]bool{}}, telemetry.Meter()
	var errs [5]error
	m.nodeDuration, errs[0] = meter.Float64Histogram("stride.node.duration", inSeconds, machineScale,
		metric.WithDescription("How long an attempt at a node held its handler."))
	m.approvalWait, errs[1] = meter.Float64Histogram("stride.approval.wait", inSeconds, humanScale,
		metric.WithDescription("How long an approval was open."))
	m.timerLateness, errs[2] = meter.Float64Histogram("stride.timer.lateness", inSeconds, machineScale,
		metric.WithDescription("How long after it was due a timer, deadline or reminder took effect."))
	m.ended, errs[3] = meter.Int64Counter("stride.runs.ended", metric.WithDescription("Runs that have ended."))
	m.incidents, errs[4] = meter.Int64Counter("stride.incidents", metric.WithDescription("Incidents raised."))
	return m, errors.Join(errs[:]...)
}

func (m *meters) nodeHandled(ctx context.Context, taskType string, began time.Time) {
	if !m.nodeDuration.Enabled(ctx) {
		return
	}
	labels, ok := m.byTaskType.Load(taskType)
	if !ok {
		labels = []metric.RecordOption{metric.WithAttributes(nodeTypeKey.String(strings.TrimPrefix(taskType, store.TypePrefix)))}
		m.byTaskType.Store(taskType, labels)
	}
	m.nodeDuration.Record(ctx, time.Since(began).Seconds(), labels.([]metric.RecordOption)...)
}

func (m *meters) committed(ctx context.Context, state *step.State, events []flow.Event, lateness []time.Duration) {
	for _, late := range lateness {
		m.timerLateness.Record(ctx, late.Seconds())
	}
	for i := range events {
		switch e := &events[i]; e.Type {
		case flow.RunEnded:
			m.ended.Add(ctx, 1, m.labels(ending{state.Workflow, string(state.Final)}))
		case flow.IncidentRaised:
			m.incidents.Add(ctx, 1, incidentLabels(state.Workflow, e.Error.Kind))
		case flow.ApprovalDecided, flow.ApprovalClosed, flow.DeadlinePassed:
			if events[0].Type != flow.RunForked { // which closes only copies
				m.approvalEnded(ctx, state, e)
			}
		}
	}
}

func incidentLabels(workflow string, kind flow.FailureKind) metric.MeasurementOption {
	return metric.WithAttributes(telemetry.Workflow.String(workflow), telemetry.ErrorType.String(string(kind)))
}

// zeroedSeries is half of OpenTelemetry's limit for one metric, so that zeros leave room for counts.
const zeroedSeries = 1000

var incidentKinds = []flow.FailureKind{
	flow.FailureError, flow.FailurePanic, flow.FailureTimeout, flow.FailureInput, flow.FailureNetwork, flow.FailureHTTP,
	flow.FailureUnknown, flow.FailureResult, flow.FailureNoWorkflow, flow.FailureRejected, flow.FailureFailed, flow.FailureCancelled,
	flow.FailureExpression, flow.FailureNoRoute, flow.FailureConflict, flow.FailureNoApprover, flow.FailureLimit,
}

// zeroCounters shows the counters of published workflows at 0. A rate takes a series'
// first sample as its start, and so would miss whatever a new one had counted by then.
func (e *Engine) zeroCounters(ctx context.Context) error {
	if !e.meters.incidents.Enabled(ctx) {
		return nil
	}
	revisions, err := e.Store.Definitions.Workflows(ctx, "", zeroedSeries/len(incidentKinds))
	for _, r := range revisions {
		e.meters.zero(ctx, r.Workflow)
	}
	return err
}

func (m *meters) zero(ctx context.Context, workflow string) {
	m.zeroing.Lock()
	defer m.zeroing.Unlock()
	if m.zeroed[workflow] || (len(m.zeroed)+1)*len(incidentKinds) > zeroedSeries {
		return
	}
	m.zeroed[workflow] = true
	for _, kind := range incidentKinds {
		m.incidents.Add(ctx, 0, incidentLabels(workflow, kind))
	}
	for _, status := range flow.Statuses() {
		if status.Final() {
			m.ended.Add(ctx, 0, m.labels(ending{workflow, string(status)}))
		}
	}
}

func (m *meters) labels(how ending) metric.MeasurementOption {
	labels, ok := m.byEnding.Load(how)
	if !ok {
		labels = metric.WithAttributes(telemetry.Workflow.String(how.workflow), statusKey.String(how.status))
		m.byEnding.Store(how, labels)
	}
	return labels.(metric.MeasurementOption)
}

// approvalEnded ignores a vote that leaves its approval open, and a signal's deadline.
func (m *meters) approvalEnded(ctx context.Context, state *step.State, e *flow.Event) {
	if e.ID == "" || !m.approvalWait.Enabled(ctx) {
		return
	}
	if how, requested, ok := state.SettledApproval(e.ID); ok {
		m.approvalWait.Record(ctx, e.At.Sub(requested).Seconds(), m.labels(ending{state.Workflow, string(how)}))
	}
}
