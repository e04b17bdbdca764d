package engine

import (
	"cmp"
	"context"
	"errors"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/telemetry"
)

// gauges describe the whole installation. They are read from Redis at each
// collection, so every scheduler reports the same.
type gauges struct {
	*Engine
	runs, approvals, depth, open, parked, memory, maxMemory metric.Int64ObservableGauge
	archiveBacklog, archiveFailing, archiveHeld             metric.Int64ObservableGauge
	age, approvalAge                                        metric.Float64ObservableGauge
}

func (e *Engine) registerGauges() (metric.Registration, error) {
	g, meter := &gauges{Engine: e}, telemetry.Meter()
	var errs [12]error
	g.runs, errs[0] = meter.Int64ObservableGauge("stride.runs.live", metric.WithDescription("Runs that have not ended."))
	g.approvals, errs[1] = meter.Int64ObservableGauge("stride.approvals.open", metric.WithDescription("Approvals that wait for a decision."))
	g.depth, errs[2] = meter.Int64ObservableGauge("stride.queue.depth", metric.WithDescription("Tasks in a queue."))
	g.age, errs[3] = meter.Float64ObservableGauge("stride.queue.age", inSeconds,
		metric.WithDescription("How long a queue's oldest pending task has waited."))
	g.open, errs[4] = meter.Int64ObservableGauge("stride.breaker.open", metric.WithDescription("1 while a breaker holds calls back, and else 0."))
	g.parked, errs[5] = meter.Int64ObservableGauge("stride.breaker.parked", metric.WithDescription("Calls that wait for a dependency."))
	g.approvalAge, errs[6] = meter.Float64ObservableGauge("stride.approvals.age", inSeconds, metric.WithDescription("How long the oldest open approval has waited."))
	g.memory, errs[7] = meter.Int64ObservableGauge("stride.redis.memory.used", metric.WithUnit("By"), metric.WithDescription("The memory that a master uses."))
	g.maxMemory, errs[8] = meter.Int64ObservableGauge("stride.redis.memory.limit", metric.WithUnit("By"), metric.WithDescription("Its maxmemory, or else its machine's memory."))
	g.archiveBacklog, errs[9] = meter.Int64ObservableGauge("stride.archive.backlog", metric.WithDescription("Finished runs that are in Redis."))
	g.archiveFailing, errs[10] = meter.Int64ObservableGauge("stride.archive.failing", metric.WithDescription("1 while finished runs cannot be archived or deleted, and else 0."))
	g.archiveHeld, errs[11] = meter.Int64ObservableGauge("stride.archive.restore_pending",
		metric.WithDescription("1 while runs wait to be checked against the archive, as Redis may have been restored, and else 0."))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	return meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		if g.Store.DataLost() != nil { // an emptied Redis would read as an idle installation
			return nil
		}
		err := g.observeRuns(ctx, o)
		if err == nil {
			err = errors.Join(g.observeQueues(ctx, o), g.observeBreakers(ctx, o), g.observeRedis(ctx, o), g.observeArchive(ctx, o))
		}
		if err != nil { // returning it would drop every other metric from an OTLP push
			otel.Handle(err)
		}
		return nil
	}, g.runs, g.approvals, g.depth, g.age, g.open, g.parked, g.approvalAge, g.memory, g.maxMemory, g.archiveBacklog, g.archiveFailing, g.archiveHeld)
}

// registerHalted adds the one gauge that describes this process alone.
func (s *Server) registerHalted() (metric.Registration, error) {
	meter, role := telemetry.Meter(), flow.Worker
	if s.Executor == nil {
		role = flow.Scheduler
	}
	halted, err := meter.Int64ObservableGauge("stride.process.halted",
		metric.WithDescription("1 while the process takes no work, as Redis has lost its data or is not safe for runs, and else 0."))
	if err != nil {
		return nil, err
	}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(halted, oneIf(s.Store.Halted() != nil), metric.WithAttributes(attribute.String("stride.role", string(role))))
		return nil
	}, halted)
}

func (g *gauges) observeRuns(ctx context.Context, o metric.Observer) error {
	for _, status := range flow.Statuses() {
		if status.Final() {
			continue
		}
		n, err := g.Store.Lists.ListSize(ctx, step.RunList(status, ""))
		if err != nil {
			return err
		}
		o.ObserveInt64(g.runs, n, metric.WithAttributes(statusKey.String(string(status))))
	}
	n, err := g.Store.Lists.ListSize(ctx, step.OpenApprovals)
	if err != nil {
		return err
	}
	o.ObserveInt64(g.approvals, n)
	oldest, err := g.Store.Lists.Oldest(ctx, step.OpenApprovals)
	if now := g.Store.Now(ctx); err == nil {
		o.ObserveFloat64(g.approvalAge, now.Sub(cmp.Or(oldest, now)).Seconds())
	}
	return err
}

func (g *gauges) observeRedis(ctx context.Context, o metric.Observer) error {
	masters, err := g.Store.Health(ctx)
	for _, h := range masters {
		label := metric.WithAttributes(attribute.String("server.address", h.Addr))
		o.ObserveInt64(g.memory, h.UsedMemory, label)
		if h.MaxMemory > 0 {
			o.ObserveInt64(g.maxMemory, h.MaxMemory, label)
		}
	}
	return err
}

func (g *gauges) observeBreakers(ctx context.Context, o metric.Observer) error {
	breakers, err := g.Store.Dependencies.Breakers(ctx)
	for _, b := range breakers {
		label := metric.WithAttributes(telemetry.Breaker.String(b.Name))
		o.ObserveInt64(g.open, oneIf(b.State.Open()), label)
		o.ObserveInt64(g.parked, int64(b.Parked), label)
	}
	return err
}

func (g *gauges) observeQueues(ctx context.Context, o metric.Observer) error {
	depths, err := asynqx.Depths(ctx, g.Store.Redis)
	for _, q := range depths {
		label := attribute.String("stride.queue", q.Queue)
		o.ObserveFloat64(g.age, q.Age.Seconds(), metric.WithAttributes(label))
		for state, n := range map[string]int64{
			"pending": q.Pending, "active": q.Active, "scheduled": q.Scheduled, "retry": q.Retry, "archived": q.Archived,
		} {
			o.ObserveInt64(g.depth, n, metric.WithAttributes(label, attribute.String("stride.task.state", state)))
		}
	}
	return err
}

func (g *gauges) observeArchive(ctx context.Context, o metric.Observer) error {
	h, err := g.Store.Archive.ArchiveHealth(ctx)
	if err == nil {
		o.ObserveInt64(g.archiveBacklog, h.Backlog)
		o.ObserveInt64(g.archiveFailing, oneIf(h.Failure != ""))
		o.ObserveInt64(g.archiveHeld, oneIf(h.Held))
	}
	return err
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
