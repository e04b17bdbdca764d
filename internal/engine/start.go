package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/tasks"
)

// Start asks for a run. Its Input is clean JSON, or nil for {}.
type Start struct {
	tasks.Start
	Starter string
	Queued  bool // it came as a plain Asynq task
	// Wait is how long to wait for the run to end or to need someone.
	Wait time.Duration

	scheduled bool // it is a tick's
}

// Start starts a run, unless one with this ID exists. If that one has the same
// workflow and input it is returned, and otherwise the start is refused.
func (e *Engine) Start(ctx context.Context, req Start) (run flow.Run, created bool, err error) {
	named := req.ID != ""
	if err := req.normalize(); err != nil {
		return run, false, err
	}
	var watch *store.Watch
	if req.Wait > 0 {
		if watch, err = e.Store.Watches.Watch(ctx, req.ID); err != nil {
			return run, false, err
		}
		defer watch.Close()
	}
	startCtx, span := startSpan(ctx, req.Workflow)
	var state *step.State
	if !req.scheduled {
		err = wire.CheckUnreserved(req.ID)
	}
	if err == nil {
		err = e.admit(ctx, req.Workflow, req.Input, req.Queued)
	}
	if err == nil {
		state, err = e.create(startCtx, req.Workflow, step.Start{
			Origin:  flow.Origin{ID: req.ID, Nonce: e.nonce(&req), Trace: telemetry.Parent(startCtx)},
			Starter: req.Starter, Input: req.Input, Paused: req.Paused, Scheduled: req.scheduled,
		}, store.Commit{Watch: watch != nil, Confirm: true, Queued: req.Queued})
	}
	endStartSpan(span, req.Workflow, req.ID, err)
	created = err == nil
	// A repeated start stands, even if the current version would refuse its input,
	// its ID is reserved, or there is no room for another.
	if errors.Is(err, store.ErrRace) || errors.Is(err, flow.ErrInvalid) || named && errors.Is(err, flow.ErrOverloaded) {
		switch existing, readErr := e.Store.Runs.Read(ctx, req.ID); {
		case readErr == nil:
			if state, err = existing, e.checkRepeat(ctx, existing, &req); err == nil {
				err = e.confirmExisting(ctx, &state.Head)
			}
		case !errors.Is(readErr, flow.ErrNotFound):
			err = readErr
		case errors.Is(err, store.ErrRace): // a retention has just deleted it
			return e.Start(ctx, req)
		}
	}
	if archived, ok := errors.AsType[*store.Unreadable](err); ok {
		if run, err = archived.Repeat(req.Workflow, e.nonce(&req)); err == nil && watch != nil {
			err = archived // who waits wants the output, which only the archive has
		}
		return run, false, err
	}
	switch {
	case !named && errors.Is(err, flow.ErrUnconfirmed):
		err = fmt.Errorf("%w; to start it again, give it the id %q", err, req.ID)
	case err != nil:
	case watch == nil || store.SettledOf(&state.Head) != store.Unsettled:
		run, err = e.Store.Runs.View(ctx, state)
	case created:
		run, err = e.await(ctx, watch, req.ID, req.Wait, state.Seq)
	default:
		run, err = e.await(ctx, watch, req.ID, req.Wait, 0)
	}
	return run, created, err
}

func (req *Start) normalize() (err error) {
	if req.Input == nil || string(req.Input) == "null" {
		req.Input = []byte("{}")
	}
	if req.Workflow == "" {
		return fmt.Errorf("%w start: it names no workflow", flow.ErrInvalid)
	}
	if req.ID, err = wire.RunID(req.ID); err != nil {
		return err
	}
	return wire.CheckActor(req.Starter)
}

// create commits a run's first step, or returns store.ErrRace if the run exists.
func (e *Engine) create(ctx context.Context, workflow string, in step.Start, c store.Commit) (*step.State, error) {
	c.Token = e.Store.Token()
	key := currentKey{e.Store.PartitionOf(in.ID), workflow}
	for {
		revision, cached, err := e.revision(ctx, key)
		if err != nil {
			return nil, err
		}
		c.State, c.Current, in.Version = unstarted(in.ID, revision), &revision, revision.Version
		err = e.step(ctx, in, c)
		if !errors.Is(err, store.ErrOutdated) && (!cached || !errors.Is(err, flow.ErrInvalid)) {
			return c.State, err
		}
		e.current.Delete(key)
	}
}

// unstarted is the state of a new run, which only knows its ID and definition.
func unstarted(id string, r store.Revision) *step.State {
	state, _ := step.Open("", nil, nil) // there is nothing to fail to decode
	state.ID, state.Workflow, state.Version, state.Digest = id, r.Workflow, r.Version, r.Digest
	return state
}

type currentKey struct {
	partition *redisx.Partition
	workflow  string
}

func (e *Engine) revision(ctx context.Context, key currentKey) (r store.Revision, cached bool, err error) {
	if known, ok := e.current.Load(key); ok {
		return known.(store.Revision), true, nil
	}
	if r, err = e.Store.Definitions.CurrentIn(ctx, key.partition, key.workflow); err == nil {
		e.current.Store(key, r)
	}
	return r, false, err
}

// nonce is derived and not random. If a crash of Redis loses a run that has
// already paid, starting it again then gives the same idempotency keys.
func (e *Engine) nonce(req *Start) string {
	return step.Nonce(e.Store.Installation, req.Workflow, req.ID, string(jsonx.Sorted(req.Input)))
}

// checkRepeat says whether a start asks for the very run that has its ID.
func (e *Engine) checkRepeat(ctx context.Context, existing *step.State, req *Start) error {
	if existing.Nonce == e.nonce(req) {
		return nil
	}
	if existing.Workflow != req.Workflow {
		return fmt.Errorf("%w: run %q exists, and is of workflow %q", flow.ErrConflict, req.ID, existing.Workflow)
	}
	g, err := e.graphOf(ctx, &existing.Head)
	if err != nil {
		return err
	}
	first, err := e.Store.Runs.Events(ctx, req.ID, 0, 1)
	if err != nil {
		return err
	}
	vars, err := step.Start{Input: req.Input}.Vars(g)
	if err != nil || !jsonx.Equal(jsonx.Object(vars), jsonx.Object(first[0].Set)) {
		return fmt.Errorf("%w: run %q exists, and has another input", flow.ErrConflict, req.ID)
	}
	return nil
}
