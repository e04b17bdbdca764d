package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

const (
	tickEvery = 100 * time.Millisecond
	tickBatch = 100
	// Ticks that are missed for longer than this give one run, not one each.
	catchUp = time.Minute
	// clockSlack is how far the clocks of partitions are taken to differ.
	clockSlack = time.Second
)

// Tick starts the runs whose time has come, and reports whether more may have.
// A tick's run has an ID made of the tick, so any number of schedulers start it once.
func (e *Engine) Tick(ctx context.Context, log *slog.Logger) (more bool, err error) {
	// Ticks that fail, as for back-pressure, stay first in line, and must hold up no other.
	for failed := 0; ; {
		ticks, unread := e.Store.Definitions.DueTicks(ctx, failed, tickBatch)
		before := failed
		for _, tick := range ticks {
			if failure := e.tick(ctx, tick, log); failure != nil {
				if failed++; err == nil || errors.Is(err, flow.ErrOverloaded) { // which must hide no other
					err = failure
				}
			}
		}
		if len(ticks) < tickBatch || failed == before {
			return len(ticks) > 0, cmp.Or(err, unread)
		}
	}
}

func (e *Engine) tick(ctx context.Context, tick store.Tick, log *slog.Logger) error {
	revision, err := e.Store.Definitions.Current(ctx, tick.Workflow)
	if err != nil {
		return err
	}
	g, err := e.graph(ctx, revision)
	if err != nil {
		return err
	}
	if g.Schedule == nil {
		return e.Store.Definitions.PassTick(ctx, revision, tick.At, time.Time{}, "")
	}
	if first := g.Schedule.Next(tick.At.Add(-time.Millisecond)); !first.Equal(tick.At) { // it was an earlier version's
		return e.Store.Definitions.PassTick(ctx, revision, tick.At, first, "")
	}
	run, err := e.startTick(ctx, tick, g.Schedule, log)
	if err != nil {
		return err
	}
	from := tick.At
	if recent := e.Store.Now(ctx).Add(-catchUp); from.Before(recent) {
		from = recent
		if missed := g.Schedule.Next(tick.At); !missed.IsZero() && !missed.After(recent) {
			log.Warn("no scheduler was up for several ticks, which get one run", "workflow", tick.Workflow, "from", tick.At, "until", recent)
		}
	}
	return e.Store.Definitions.PassTick(ctx, revision, tick.At, g.Schedule.Next(from), run)
}

// startTick returns the run's ID, or "" if the tick has none.
func (e *Engine) startTick(ctx context.Context, tick store.Tick, schedule *graph.Schedule, log *slog.Logger) (string, error) {
	log = log.With("workflow", tick.Workflow, "tick", tick.At)
	if schedule.SkipOverlap {
		last, err := e.Store.Definitions.LastTickRun(ctx, tick.Workflow)
		if err != nil {
			return "", err
		}
		states, err := e.Store.Runs.ReadParts(ctx, []store.Part{{Run: last}})
		if err != nil {
			return "", err
		}
		isThis := strings.HasPrefix(last, wire.TickID(tick.Workflow, tick.At, 1))
		if state := states[0]; !isThis && state != nil && state.Final == "" && mayBeScheduled(&state.Head, tick.Workflow) {
			log.Info("a tick is skipped, as the last one's run has not ended", "run", last)
			return "", nil
		}
	}
	// An earlier release let anyone take a tick's ID, and such runs may still be stored.
	for choice := 1; ; choice++ {
		id := wire.TickID(tick.Workflow, tick.At, choice)
		taken, err := e.startTickAs(ctx, id, tick, schedule, log)
		if !taken {
			return id, err
		}
		log.Warn("another run has a tick's ID, so the tick takes the next one", "run", id)
	}
}

// startTickAs sees that a tick has its run under an ID, unless another run has taken that.
func (e *Engine) startTickAs(ctx context.Context, id string, tick store.Tick, schedule *graph.Schedule, log *slog.Logger) (taken bool, err error) {
	_, created, err := e.Start(ctx, Start{Start: tasks.Start{Workflow: tick.Workflow, ID: id, Input: schedule.Input}, scheduled: true})
	differs := errors.Is(err, flow.ErrConflict)
	if created || err != nil && !differs {
		return false, err
	}
	existing, err := e.Store.Runs.Read(ctx, id)
	if errors.Is(err, flow.ErrArchived) { // Redis knows only whether it had the same workflow and input
		return differs, nil
	} else if err != nil {
		return false, err
	}
	// With another input it can be the tick's too: another scheduler's, of another version.
	// With the same one, no clock may decide to do the work twice.
	early := existing.Started < tick.At.Add(-clockSlack).UnixMilli()
	taken = !mayBeScheduled(&existing.Head, tick.Workflow) || early && differs
	if early && !taken {
		log.Warn("a tick's run was started before its time, and is not started again", "run", id)
	}
	return taken, nil
}

func mayBeScheduled(h *step.Head, workflow string) bool {
	return h.Workflow == workflow && h.Starter == "" && h.ForkOf == ""
}
