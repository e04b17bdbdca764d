package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
)

const (
	// A scheduler takes a quarter of a second's worth of a batch's runs, up to maxTake.
	takesPerSecond = 4
	takeEvery      = time.Second / takesPerSecond
	maxTake        = 250
	runsAtOnce     = 16
	keptErrors     = 20
)

// CarryBatches does a scheduler's share of all batches until ctx ends.
func (e *Engine) CarryBatches(ctx context.Context, log *slog.Logger) {
	redisx.Every(ctx, takeEvery, log.With("job", "carry out batches"), func() (bool, error) { return e.carryBatch(ctx, log) })
}

// carryBatch acts on the next runs of a batch. If it fails or dies before it has
// counted them, they are handed out again, and those that it came to are left alone.
func (e *Engine) carryBatch(ctx context.Context, log *slog.Logger) (more bool, err error) {
	b, due, err := e.Store.Batches.TakeBatch(ctx)
	if b == nil || err != nil {
		return false, err
	}
	if earliest := e.Store.Now(ctx).Add(-takeEvery); due.Before(earliest) { // lost time is not made up in a burst
		due = earliest
	}
	targets, err := e.Store.Batches.NextTargets(ctx, b, min(max(b.Order.Rate/takesPerSecond, 1), maxTake))
	if err != nil {
		return false, err
	} else if len(targets) == 0 {
		return true, e.Store.Batches.StopBatch(ctx, b.ID)
	}
	work, err := e.prepare(ctx, b)
	if err != nil {
		return false, err
	}
	work.log = log
	progress, err := work.on(ctx, targets)
	if err != nil {
		return false, err
	}
	return true, e.Store.Batches.CountBatch(ctx, b, progress, due.Add(time.Duration(len(targets))*time.Second/time.Duration(b.Order.Rate)))
}

// batchWork is a batch in the hands of one process.
type batchWork struct {
	engine *Engine
	batch  *store.Batch
	graph  *graph.Graph // of the version to which a retry moves runs
	dry    bool
	log    *slog.Logger
}

// prepare also fixes which version is meant by the current one.
func (e *Engine) prepare(ctx context.Context, b *store.Batch) (w *batchWork, err error) {
	w = &batchWork{engine: e, batch: b, log: slog.Default()}
	if o := &b.Order; o.Version != 0 {
		o.Version, w.graph, err = e.version(ctx, o.Filter.Workflow, o.Version)
	}
	return w, err
}

// errUnmatched says that a run has ceased to match since its batch began.
var errUnmatched = errors.New("the run no longer matches")

// on returns the batch's progress with these runs counted. It fails only if Redis does.
func (w *batchWork) on(ctx context.Context, targets []store.Target) (flow.BatchProgress, error) {
	outcomes := make([]error, len(targets))
	acts, ctx := errgroup.WithContext(ctx)
	acts.SetLimit(runsAtOnce)
	for i, t := range targets {
		acts.Go(func() error {
			if outcomes[i] = w.act(ctx, t); redisx.Transient(outcomes[i]) {
				return outcomes[i]
			}
			return ctx.Err()
		})
	}
	progress := w.batch.Progress
	if err := acts.Wait(); err != nil {
		return progress, err
	}
	progress.Errors = slices.Clone(progress.Errors)
	for i, err := range outcomes {
		switch {
		case err == nil:
			progress.Done++
		case errors.Is(err, errUnmatched), errors.Is(err, flow.ErrNotFound):
			progress.Done, progress.Unmatched = progress.Done+1, progress.Unmatched+1
		default:
			if progress.Failed++; len(progress.Errors) < keptErrors {
				progress.Errors = append(progress.Errors, w.describe(targets[i].Run, err))
			}
		}
	}
	return progress, nil
}

// describe passes on only the text of a refusal, as the API does.
func (w *batchWork) describe(run string, err error) flow.BatchError {
	status, refused := wire.StatusOf(err)
	if refused {
		return flow.BatchError{Run: run, Status: status, Detail: err.Error()}
	}
	w.log.Error("a batch failed on a run", "batch", w.batch.ID, "run", run, "error", err)
	return flow.BatchError{Run: run, Status: status, Detail: "the command failed; the scheduler's log says why"}
}

func (w *batchWork) act(ctx context.Context, t store.Target) error {
	e, token, sel := w.engine, w.batch.Token(), w.batch.Order.Selection(t.Through)
	if sel.Op == flow.BatchPause { // a run that has gone from waiting to running is no less meant
		sel.Status = ""
	}
	var head *step.Head
	err := e.update(ctx, store.Loading{Run: t.Run, Token: token}, func(state *step.State, _ step.Reports) error {
		head = &state.Head
		switch selected, err := sel.Selects(state); {
		case err != nil:
			return err
		case !selected:
			return errUnmatched
		case w.dry:
			_, err = e.plan(ctx, new(step.Scratch), state, w.input(sel))
			return err
		default:
			return e.step(ctx, w.input(sel), store.Commit{State: state, Token: token, Confirm: true})
		}
	})
	if errors.Is(err, errUnmatched) && !w.dry { // that may be the doing of this very batch
		if done, err := e.Store.Runs.Committed(ctx, t.Run, token); err != nil {
			return err
		} else if done {
			return e.Store.Runs.Confirm(ctx, head)
		}
	}
	return err
}

func (w *batchWork) input(sel *step.Selection) step.Input {
	switch o := &w.batch.Order; o.Op {
	case flow.BatchRetry:
		return step.Retry{Actor: o.Actor, Only: sel, Vars: o.Vars, Version: o.Version, Graph: w.graph}
	case flow.BatchSkip:
		return step.Skip{Actor: o.Actor, Only: sel, Result: o.Result}
	case flow.BatchCancel:
		return step.Cancel{Actor: o.Actor, Comment: o.Comment}
	case flow.BatchPause:
		return step.Pace{Change: flow.RunPaused, Actor: o.Actor}
	default:
		return step.Pace{Change: flow.RunResumed, Actor: o.Actor}
	}
}
