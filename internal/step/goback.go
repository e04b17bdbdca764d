package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// sendBack ends an approval with a return. Its votes die with it: a path that
// comes by again opens a new one.
func (a *act) sendBack() error {
	node, target := a.node(a.path), a.graph.Node(a.Node)
	toRequester := a.Node == "" && node.Approval.OnReturn == nil || a.Node == flow.Requester && target == nil
	if a.Node != "" && !toRequester && (!a.passed(a.path, target) || !precedes(a.graph, target, node)) {
		return fmt.Errorf("%w node %.100q: it is not one that this path has passed on its way to %q", flow.ErrInvalid, a.Node, node.Name)
	}
	a.change.Status = flow.ApprovalReturned
	a.revoke(a.path)
	a.emitAct(flow.ApprovalDecided)
	a.tell(a.approval, flow.Notification{Type: flow.NotifyReturned, To: a.toStarter(), Actor: a.Name, Comment: a.Comment})
	switch {
	case toRequester:
		a.emitOn(a.path, flow.Event{Type: flow.NodeCompleted})
		a.cancel(a.stepper.path(mainPath))
		a.closeSuperstep()
		a.emit(flow.Event{Type: flow.RunReturned, Node: node.Name, Actor: a.Name, Comment: a.Comment})
	case target != nil:
		a.emitOn(a.path, flow.Event{Type: flow.NodeCompleted, To: target.Name})
		a.settle(a.path)
	default:
		a.complete(a.path, outcome{result: a.approval.result(), verdict: flow.Return})
	}
	return nil
}

// passed reports whether p, or a path above it, has been at a node that it can
// go to again. A merge cannot be entered without its branches.
func (st *stepper) passed(p *path, node *graph.Node) bool {
	if node == nil || node.Type == graph.Merge || node.Name == p.Node {
		return false
	}
	for ; p.Visits.count(node.Name) == 0; p = st.path(p.Parent) {
		if p.ID == mainPath {
			return false
		}
	}
	return true
}

func (st *stepper) toStarter() []string {
	if st.Starter == "" {
		return nil
	}
	return []string{User(st.Starter)}
}

func (s *State) applyReturn(e *flow.Event) {
	s.editPath(mainPath, func(p *path) {
		s.dropBlock(p)
		p.enter(returned, e.At.UnixMilli())
		p.Node, p.Reason = "", e.Comment
	})
}

// applyResubmission starts a round with only the new input for variables.
func (s *State) applyResubmission(e *flow.Event) {
	for _, name := range s.mainNames() {
		s.vars.put(s.stored, varKey(mainPath, name), nil)
	}
	s.names.put(s.stored, namesKey, nil)
	s.Stage, s.Inputs = "", len(e.Set)
	s.Returns++
	s.editPath(mainPath, func(p *path) {
		p.Bytes = 0
		s.assign(p, e.Set)
		p.enter(stopped, e.At.UnixMilli())
	})
}

// requireStarter lets through the run's starter, and an admin.
func (st *stepper) requireStarter(actor flow.Actor, to string) error {
	if !actor.Admin && (actor.Name != st.Starter || actor.Name == "") {
		return fmt.Errorf("%w: only the starter of run %q can %s it", flow.ErrForbidden, st.ID, to)
	}
	return nil
}

// Resubmit opens the next round of a run that was returned to its requester.
// Input is laid over the variables that came from the last input.
type Resubmit struct {
	Actor   flow.Actor
	Comment string
	Input   flow.Vars
}

func (in Resubmit) take(st *stepper) error {
	if err := cmp.Or(st.requireStarter(in.Actor, "resubmit"), st.requireUnfinished(), checkComment(in.Comment)); err != nil {
		return err
	}
	p := st.path(mainPath)
	if p.Phase != returned {
		return fmt.Errorf("%w: run %q is not with its requester", flow.ErrConflict, st.ID)
	}
	if st.Parent != "" && len(in.Input) > 0 { // or its signers would pass one amount, and the parent pay another
		return fmt.Errorf("%w input: run %q has its input from its parent, so it can be resubmitted only as it is", flow.ErrInvalid, st.ID)
	}
	input := st.read(mainPath, st.mainNames()[:st.Inputs])
	// Only changes are held against the requester: a node or an earlier release let the rest in.
	changed := maps.Clone(in.Input)
	maps.DeleteFunc(changed, func(name string, value json.RawMessage) bool {
		return input[name] != nil && jsonx.Equal(input[name], value)
	})
	maps.Copy(input, in.Input)
	vars, err := Start{Input: jsonx.Object(input)}.Vars(st.graph)
	if err != nil {
		return err
	}
	if err := cmp.Or(st.graph.CheckSupplied(jsonx.Object(changed), vars), st.graph.DropProtected(vars)); err != nil {
		return invalidInput(st.graph, err)
	}
	sent := encodeRow(new(append([]string{}, slices.Sorted(maps.Keys(in.Input))...)))
	st.emit(flow.Event{Type: flow.RunResubmitted, Actor: in.Actor.Name, Comment: in.Comment, Set: vars, Value: sent})
	st.routeStart(p)
	return nil
}
