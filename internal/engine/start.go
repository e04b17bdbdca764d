package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/internal/wire"
	"github.com/stride/stride/tasks"
)

// Start asks for a run. Its Input is clean JSON, or nil for {}.
type Start struct {
	tasks.Start
	Starter string
	// Wait is how long to wait for the run to end or to need someone.
	Wait time.Duration
}

// Start starts a run, unless one with this ID exists. If that one has the same
// workflow and input it is returned, and otherwise the start is refused.
func (e *Engine) Start(ctx context.Context, req Start) (run flow.Run, created bool, err error) {
	if err := req.normalize(); err != nil {
		return run, false, err
	}
	var watch *store.Watch
	if req.Wait > 0 {
		if watch, err = e.Watch(ctx, req.ID); err != nil {
			return run, false, err
		}
		defer watch.Close()
	}
	startCtx, span := startSpan(ctx, req.Workflow)
	state, err := e.create(startCtx, req.Workflow, step.Start{
		Origin:  flow.Origin{ID: req.ID, Nonce: e.nonce(&req), Trace: telemetry.Parent(startCtx)},
		Starter: req.Starter, Input: req.Input, Paused: req.Paused,
	}, store.Commit{Watch: watch != nil})
	endStartSpan(span, req.Workflow, req.ID, err)
	created = err == nil
	// A repeated start stands, even if the current version would refuse its input.
	if errors.Is(err, store.ErrRace) || errors.Is(err, flow.ErrInvalid) {
		if existing, readErr := e.Read(ctx, req.ID); readErr == nil {
			state, err = existing, e.checkRepeat(ctx, existing, &req)
		} else if !errors.Is(readErr, flow.ErrNotFound) {
			err = readErr
		}
	}
	switch {
	case err != nil:
	case watch == nil || store.SettledOf(&state.Head) != store.Unsettled:
		run, err = e.View(ctx, state)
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
	c.Token = e.Token()
	for {
		revision, cached, err := e.revision(ctx, workflow)
		if err != nil {
			return nil, err
		}
		c.State, c.Current, in.Version = unstarted(revision), &revision, revision.Version
		err = e.step(ctx, in, c)
		if !errors.Is(err, store.ErrOutdated) && (!cached || !errors.Is(err, flow.ErrInvalid)) {
			return c.State, err
		}
		e.current.Delete(workflow)
	}
}

// unstarted is the state of a new run, which only knows its definition.
func unstarted(r store.Revision) *step.State {
	state, _ := step.Open(nil, nil) // there is nothing to fail to decode
	state.Workflow, state.Version, state.Digest = r.Workflow, r.Version, r.Digest
	return state
}

func (e *Engine) revision(ctx context.Context, workflow string) (r store.Revision, cached bool, err error) {
	if known, ok := e.current.Load(workflow); ok {
		return known.(store.Revision), true, nil
	}
	if r, err = e.Current(ctx, workflow); err == nil {
		e.current.Store(workflow, r)
	}
	return r, false, err
}

// nonce is derived and not random. If a crash of Redis loses a run that has
// already paid, starting it again then gives the same idempotency keys.
func (e *Engine) nonce(req *Start) string {
	return step.Nonce(e.Installation, req.Workflow, req.ID, string(jsonx.Sorted(req.Input)))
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
	first, err := e.Events(ctx, req.ID, 0, 1)
	if err != nil {
		return err
	}
	vars, err := step.Start{Input: req.Input}.Vars(g)
	if err != nil || !jsonx.Equal(jsonx.Object(vars), jsonx.Object(first[0].Set)) {
		return fmt.Errorf("%w: run %q exists, and has another input", flow.ErrConflict, req.ID)
	}
	return nil
}
