package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
)

const historyPage = 1000

// Fork starts a run from another's history. If the same fork exists under its
// ID, that is returned.
func (e *Engine) Fork(ctx context.Context, source string, in step.Fork) (run flow.Run, created bool, err error) {
	if in.ID, err = wire.RunID(in.ID); err == nil {
		err = wire.CheckActor(in.Actor)
	}
	if err == nil {
		in.History, err = e.historyThrough(ctx, source, in.Superstep)
	}
	if err != nil {
		return run, false, err
	}
	origin := in.Origin()
	ctx, span := startSpan(ctx, origin.Workflow)
	in.Trace = telemetry.Parent(ctx)
	in.Nonce = step.Nonce(e.Store.Installation, in.ID, origin.Nonce, strconv.Itoa(in.Superstep), string(jsonx.Object(in.Vars)))

	state := unstarted(in.ID, revisionOf(origin))
	reserved := wire.CheckUnreserved(in.ID)
	if err = cmp.Or(reserved, e.admit(ctx, origin.Workflow, nil, false)); err == nil {
		err = e.step(ctx, in, store.Commit{State: state, Token: e.Store.Token(), Confirm: true})
	}
	endStartSpan(span, origin.Workflow, in.ID, err)
	if reserved != nil || errors.Is(err, flow.ErrOverloaded) { // a repeat stands
		if _, readErr := e.Store.Runs.Read(ctx, in.ID); !errors.Is(readErr, flow.ErrNotFound) {
			err = store.ErrRace
		}
	}
	if created = err == nil; errors.Is(err, store.ErrRace) {
		if state, err = e.Store.Runs.Read(ctx, in.ID); err == nil && state.Nonce != in.Nonce {
			err = fmt.Errorf("%w: run %q exists, and is not this fork", flow.ErrConflict, in.ID)
		} else if err == nil {
			err = e.confirmExisting(ctx, &state.Head)
		}
	}
	if archived, ok := errors.AsType[*store.Unreadable](err); ok {
		run, err = archived.Repeat(origin.Workflow, in.Nonce)
	} else if err == nil {
		run, err = e.Store.Runs.View(ctx, state)
	}
	return run, created, err
}

// historyThrough reads a run's events until it is past a superstep.
func (e *Engine) historyThrough(ctx context.Context, run string, superstep int) (history []flow.Event, err error) {
	for {
		page, err := e.Store.Runs.Events(ctx, run, len(history), historyPage)
		history = append(history, page...)
		if err != nil || len(page) < historyPage || page[historyPage-1].Superstep > superstep {
			return history, err
		}
	}
}
