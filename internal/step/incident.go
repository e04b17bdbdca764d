package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

func (st *stepper) raise(p *path, cause *flow.Failure) { st.raiseHolding(p, cause, outcome{}) }

func (st *stepper) raiseHolding(p *path, cause *flow.Failure, out outcome) {
	st.emitOn(p, flow.Event{
		Type: flow.IncidentRaised, ID: strconv.Itoa(st.Seq + 1),
		Error: cause, Value: out.result, Decision: out.verdict,
	})
}

// blockedPaths returns the path that an incident blocks or, with no ID, all
// that are blocked and selected.
func (st *stepper) blockedPaths(incidentID string, only *Selection) ([]*path, error) {
	if st.Final != "" {
		return nil, st.requireUnfinished()
	}
	var found []*path
	st.walkAll(func(p *path) {
		if p.Phase == blocked && (incidentID == "" || incidentID == strconv.Itoa(p.Incident.Seq)) && only.covers(&st.Head, p) {
			found = append(found, p)
		}
	})
	switch {
	case len(found) > 0:
		return found, nil
	case incidentID == "":
		return nil, fmt.Errorf("%w: run %q has no open incident", flow.ErrConflict, st.ID)
	default:
		return nil, fmt.Errorf("%w: run %q has no open incident %q", flow.ErrConflict, st.ID, incidentID)
	}
}

// checkVars holds an operator's variables to the run's limit, and those that
// came from the input to its schema, if the run itself has kept to that.
func (st *stepper) checkVars(p *path, vars flow.Vars) error {
	if len(vars) == 0 {
		return nil
	}
	if st.bytesAfter(p, vars) > maxVarBytes {
		return fmt.Errorf("vars %w: a run's variables are limited to %d MiB", flow.ErrTooLarge, maxVarBytes>>20)
	}
	if st.graph.Input == nil {
		return nil
	}
	input := st.read(mainPath, st.mainNames()[:st.Inputs])
	conforms := st.graph.Input.Check(jsonx.Object(input)) == nil
	for name, value := range vars {
		if input[name] != nil {
			input[name] = value
		}
	}
	if err := st.graph.Input.Check(jsonx.Object(input)); err != nil && conforms {
		return fmt.Errorf("%w vars: %w", flow.ErrInvalid, err)
	}
	return nil
}

// Retry takes up a blocked path again, or all of them, after assigning Vars.
// A call gets new attempts under its old idempotency key; one that had
// succeeded is only routed again.
type Retry struct {
	Actor    string
	Incident string
	Only     *Selection
	Vars     flow.Vars
	// Version, if not 0, is the one that the run is to go on with, and Graph its definition.
	Version int
	Graph   *graph.Graph
}

func (in Retry) take(st *stepper) error {
	paths, err := st.blockedPaths(in.Incident, in.Only)
	if err != nil {
		return err
	}
	var upgraded *flow.Event
	if in.Version != 0 && in.Version != st.Version {
		if upgraded, err = st.checkUpgrade(&in, paths); err != nil {
			return err
		}
		st.graph = in.Graph
	}
	for _, p := range paths {
		if err := st.checkVars(p, in.Vars); err != nil {
			return err
		}
	}
	if upgraded != nil {
		st.emit(*upgraded)
	}
	for _, p := range paths {
		if p.Phase == blocked { // an earlier one may have cancelled it
			st.retry(p, in)
		}
	}
	return nil
}

func (st *stepper) retry(p *path, in Retry) {
	was := p.Incident
	st.emitOn(p, flow.Event{Type: flow.IncidentRetried, ID: strconv.Itoa(was.Seq), Actor: in.Actor, Set: in.Vars})
	switch {
	case p.Undoing != 0:
	case p.Node == "":
		st.routeStart(p)
	case was.Result != nil:
		st.complete(p, outcome{result: was.Result, verdict: was.Verdict})
	case p.Block != nil:
		st.merge(p, st.node(p), in.Vars)
	default:
		st.settle(p)
	}
}

// Skip takes a blocked call, child run or timer for done. Its `set` sees Result; with no
// Result, those variables become null.
type Skip struct {
	Actor    string
	Incident string
	Only     *Selection
	Result   json.RawMessage
}

func (in Skip) take(st *stepper) error {
	paths, err := st.blockedPaths(in.Incident, in.Only)
	if err != nil {
		return err
	}
	for _, p := range paths {
		// Skipping an approval would pass it with nobody's name on it.
		if node := st.node(p); node == nil || node.Call == nil && node.Type != graph.Timer && node.Type != graph.Workflow {
			return fmt.Errorf("%w: %q cannot be skipped, as it is not a call, a child run or a timer: retry it, or cancel the run",
				flow.ErrConflict, cmp.Or(p.Node, "start"))
		}
	}
	for _, p := range paths {
		if p.Phase != blocked {
			continue
		}
		if e := (flow.Event{Actor: in.Actor, ID: strconv.Itoa(p.Incident.Seq)}); p.Undoing != 0 {
			e.Type = flow.CompensationSkipped
			st.emitOn(p, e)
		} else {
			st.skip(p, in.Result, e)
		}
	}
	return nil
}

func (st *stepper) skip(p *path, result json.RawMessage, e flow.Event) {
	node, sc := st.node(p), st.scope(p)
	sc.result = expr.NewValue(orNull(result))
	var failure *flow.Failure
	if result != nil {
		failure = sc.assign("set", node.Set)
	} else if len(node.Set) > 0 {
		sc.set = flow.Vars{}
		for _, a := range node.Set {
			sc.set[a.Name] = orNull(nil)
		}
	}
	e.Type, e.Value = flow.NodeSkipped, result
	if failure == nil {
		e.To, failure = st.destination(sc, "next", node.Next)
	}
	var held outcome // the call may have succeeded before it was skipped: never lose that
	if p.Incident != nil {
		held.result = p.Incident.Result
	}
	if failure != nil {
		st.raiseHolding(p, failure, held)
		return
	}
	if held.result == nil && (result != nil || p.Uncertain) { // the operator says that it happened, or it may have
		st.arm(p, flow.CompensationArmed, orNull(result))
	}
	st.moveOn(sc, &e)
}
