package step

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// Fork starts a new run as another stood when a superstep completed, or before
// the first for superstep 0. What comes after is done again, under new
// idempotency keys.
type Fork struct {
	ID, Nonce, Trace string
	History          []flow.Event // of the other run, at least until the next superstep starts
	Superstep        int
	Vars             flow.Vars
	Paused           bool
	Actor            string
}

// Origin is that of the other run, with the version that it had at the fork's superstep.
func (in Fork) Origin() *flow.Origin {
	origin := *in.History[0].Run
	for _, e := range in.History[:max(forkPoint(in.History, in.Superstep), 0)] {
		if e.Type == flow.RunUpgraded {
			origin.Version, origin.Digest = e.Version, e.ID
		}
	}
	return &origin
}

// forkPoint is the number of events that a fork from a superstep keeps, or -1
// if these events do not reach that far.
func forkPoint(history []flow.Event, superstep int) int {
	last := slices.IndexFunc(history, func(e flow.Event) bool {
		return e.Superstep == superstep && (e.Type == flow.SuperstepCompleted || e.Type == flow.RunStarted)
	})
	if last < 0 {
		return -1
	}
	return last + 1
}

func (in Fork) take(st *stepper) error {
	kept := forkPoint(in.History, in.Superstep)
	if kept < 0 {
		return fmt.Errorf("%w superstep %d: the run has not completed it", flow.ErrInvalid, in.Superstep)
	}
	source := in.History[0].Run.ID
	for _, e := range in.History[:kept] {
		in.adopt(&e, source)
		st.plan.Events = append(st.plan.Events, e)
		st.apply(&e)
	}
	st.at = timeOf(max(st.now.UnixMilli(), st.Updated))
	main := st.path(mainPath)
	vars := in.varsAfter(kept)
	if err := cmp.Or(st.checkForkable(in.History[kept:]), st.checkVars(main, vars), st.checkForkVars(in.Vars)); err != nil {
		return err
	}
	st.emit(flow.Event{Type: flow.RunForked, ID: source, Actor: in.Actor, Set: vars})
	if in.Paused {
		st.emit(flow.Event{Type: flow.RunPaused, Actor: in.Actor})
	} else if st.Paused {
		st.emit(flow.Event{Type: flow.RunResumed, Actor: in.Actor})
	}
	switch {
	case in.Superstep == 0:
		st.routeStart(main)
	case main.Phase == stopped: // that superstep ended the round or the run
		st.repeatEnding(in.History[kept:])
	default:
		st.walk(main, st.reopen)
		return Reissue{}.take(st)
	}
	return nil
}

// varsAfter adds to Vars those that earlier forks gave at the same point.
func (in Fork) varsAfter(kept int) flow.Vars {
	vars := flow.Vars{}
	for _, e := range in.History[kept:] {
		if e.Type == flow.RunForked && e.Superstep == in.Superstep {
			maps.Copy(vars, e.Set)
		}
	}
	if maps.Copy(vars, in.Vars); len(vars) == 0 {
		return nil
	}
	return vars
}

// checkForkVars lets a fork change what nodes had set by then, and otherwise supply only what an input may.
func (st *stepper) checkForkVars(vars flow.Vars) error {
	if len(vars) == 0 {
		return nil
	}
	names, supplied := st.mainNames(), maps.Clone(vars)
	for _, name := range names {
		if st.graph.Protects(name) {
			delete(supplied, name)
		}
	}
	input := st.read(mainPath, names[:st.Inputs])
	maps.Copy(input, supplied)
	if err := st.graph.CheckSupplied(jsonx.Object(supplied), input); err != nil {
		return fmt.Errorf("%w vars: %w", flow.ErrInvalid, err)
	}
	return nil
}

func (st *stepper) checkForkable(rest []flow.Event) (err error) {
	main := st.path(mainPath)
	if st.Closing != nil || st.Undoer != 0 || len(st.Unwind) > 0 {
		return fmt.Errorf("%w: the run was compensating after superstep %d; fork from another", flow.ErrConflict, st.Superstep)
	}
	if main.Phase == stopped && ending(rest).Status == flow.Cancelled {
		return fmt.Errorf("%w: the run was cancelled in superstep %d; fork from an earlier one", flow.ErrConflict, st.Superstep)
	}
	st.walk(main, func(p *path) {
		if p.Phase == nesting { // starting it again would repeat what it had done by then
			err = fmt.Errorf("%w: the child run of node %q was under way after superstep %d; fork from before it started, or after it ended",
				flow.ErrConflict, p.Node, st.Superstep)
		}
	})
	return err
}

// reopen has a wait begin afresh. What an approver is shown, and any deadline,
// must come from the fork's variables and time.
func (st *stepper) reopen(p *path) {
	if p.Phase == asking {
		st.emitOn(p, flow.Event{Type: flow.ApprovalClosed, ID: approvalID(st.ID, p.Approval)})
	}
	if p.Phase == asking || p.Phase == listening || p.Phase == deferred {
		st.emitOn(p, flow.Event{Type: flow.NodeHeld})
	}
}

// ending finds the event that ended the run or its round, which a history with
// a stopped main path has.
func ending(rest []flow.Event) flow.Event {
	return rest[slices.IndexFunc(rest, func(e flow.Event) bool { return e.Type == flow.RunEnded || e.Type == flow.RunReturned })]
}

func (st *stepper) repeatEnding(rest []flow.Event) {
	if e := ending(rest); e.Type == flow.RunReturned {
		st.emit(e)
	} else {
		st.end(e)
	}
}

// adopt makes an event the fork's own.
func (in Fork) adopt(e *flow.Event, source string) {
	switch {
	case e.Type == flow.RunStarted:
		origin := *e.Run
		origin.ID, origin.Nonce, origin.Trace, origin.Engine = in.ID, in.Nonce, in.Trace, Engine
		origin.Parent, origin.ParentBranch, origin.ForkOf = "", 0, source
		e.Run = &origin
	case strings.HasPrefix(string(e.Type), "approval."), e.Type == flow.DeadlinePassed:
		if number, ok := strings.CutPrefix(e.ID, source); ok {
			e.ID = in.ID + number
		}
	}
}
