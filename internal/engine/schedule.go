package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

const (
	tickEvery = 100 * time.Millisecond
	tickBatch = 100
	// Ticks that are missed for longer than this give one run, not one each.
	catchUp = time.Minute
	// maxTickNameBytes leaves room in a run's ID for the time.
	maxTickNameBytes = 150
)

// Tick starts the runs whose time has come, and reports whether more may have.
// A tick's run has an ID made of the tick, so any number of schedulers start it once.
func (e *Engine) Tick(ctx context.Context, log *slog.Logger) (more bool, err error) {
	// Ticks that fail, as for back-pressure, stay first in line, and must hold up no other.
	for failed := 0; ; {
		ticks, unread := e.DueTicks(ctx, failed, tickBatch)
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
	revision, err := e.Current(ctx, tick.Workflow)
	if err != nil {
		return err
	}
	g, err := e.graph(ctx, revision)
	if err != nil {
		return err
	}
	if g.Schedule == nil {
		return e.PassTick(ctx, revision, tick.At, time.Time{}, "")
	}
	if first := g.Schedule.Next(tick.At.Add(-time.Millisecond)); !first.Equal(tick.At) { // it was an earlier version's
		return e.PassTick(ctx, revision, tick.At, first, "")
	}
	run, err := e.startTick(ctx, tick, g.Schedule, log)
	if err != nil {
		return err
	}
	from := tick.At
	if recent := e.Now(ctx).Add(-catchUp); from.Before(recent) {
		from = recent
		if missed := g.Schedule.Next(tick.At); !missed.IsZero() && !missed.After(recent) {
			log.Warn("no scheduler was up for several ticks, which get one run", "workflow", tick.Workflow, "from", tick.At, "until", recent)
		}
	}
	return e.PassTick(ctx, revision, tick.At, g.Schedule.Next(from), run)
}

// startTick returns the run's ID, or "" if the tick has none.
func (e *Engine) startTick(ctx context.Context, tick store.Tick, schedule *graph.Schedule, log *slog.Logger) (string, error) {
	name := tick.Workflow
	if len(name) > maxTickNameBytes {
		name = step.Nonce(name)
	}
	id := name + "@" + tick.At.Format(time.RFC3339)
	if schedule.SkipOverlap {
		last, err := e.LastTickRun(ctx, tick.Workflow)
		if err != nil {
			return "", err
		}
		states, err := e.ReadParts(ctx, []store.Part{{Run: last}})
		if err != nil {
			return "", err
		}
		if last != id && states[0] != nil && states[0].Final == "" {
			log.Info("a tick is skipped, as the last one's run has not ended", "workflow", tick.Workflow, "tick", tick.At, "run", last)
			return "", nil
		}
	}
	_, _, err := e.Start(ctx, Start{Start: tasks.Start{Workflow: tick.Workflow, ID: id, Input: schedule.Input}})
	if errors.Is(err, flow.ErrConflict) { // another scheduler started it, with the input of another version
		err = nil
	}
	return id, err
}
