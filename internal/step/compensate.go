package step

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
)

// undo is a call that can be compensated, with what its compensation reads. Its
// number is higher than those in Before, so taking the highest number that is
// due, again and again, goes through the calls in reverse.
type undo struct {
	Node   string          `json:"node"`
	Key    string          `json:"key"`
	Vars   flow.Vars       `json:"vars,omitempty"`
	Result json.RawMessage `json:"result,omitempty"` // nil while its call may yet have had no effect
	Before []int           `json:"before,omitempty"`
}

// closing is how a run will end once its compensations are done.
type closing struct {
	Status  flow.Status `json:"status"`
	Node    string      `json:"node,omitempty"`
	Actor   string      `json:"actor,omitempty"`
	Comment string      `json:"comment,omitempty"`
	Message string      `json:"message,omitempty"`
}

func (s *State) undo(n int) *undo { return s.undos.get(s.stored, undoKey(n)) }

func (s *State) applyToUndo(e *flow.Event) {
	switch e.Type {
	case flow.CompensationArmed, flow.CompensationExpected:
		s.editPath(e.Branch, func(p *path) {
			n := e.Seq
			if e.Type == flow.CompensationExpected {
				n = p.Dispatch
				s.Expected++
			}
			s.undos.put(s.stored, undoKey(n), &undo{Node: e.Node, Key: e.ID, Vars: e.Set, Result: e.Value, Before: p.Undo})
			p.Undo, p.Uncertain = []int{n}, false
		})
	case flow.CompensationSettled:
		n, _ := strconv.Atoi(e.ID)
		if s.Expected--; e.Value == nil {
			s.popUndo(n)
			s.undos.put(s.stored, undoKey(n), nil)
		} else {
			s.undo(n).Result = e.Value
			s.undos.touch(s.stored, undoKey(n))
		}
	case flow.CompensationDue:
		n := slices.Max(s.Unwind)
		s.popUndo(n)
		s.chainUndos()
		s.LastBranch++
		s.Undoer = s.LastBranch
		s.paths.put(s.stored, pathKey(s.Undoer), &path{ID: s.Undoer, Undoing: n})
		s.editPath(s.Undoer, func(p *path) { s.move(p, s.undo(n).Vars, e.Node, e.At.UnixMilli()) })
	case flow.CompensationCompleted, flow.CompensationSkipped:
		p := s.path(s.Undoer)
		s.undos.put(s.stored, undoKey(p.Undoing), nil)
		s.dropPath(p)
		s.Undoer = 0
	}
}

// popUndo replaces a due compensation by those before it.
func (s *State) popUndo(n int) {
	rest := slices.DeleteFunc(slices.Clone(s.Unwind), func(other int) bool { return other == n })
	rest = append(rest, s.undo(n).Before...)
	s.Unwind = rest
}

// maxLooseUndos is how many due compensations may stay in the head, which each of
// them would otherwise read and write again.
const maxLooseUndos = 64

// chainUndos puts some of the due compensations each before the next higher, which
// keeps their order, and leaves only the highest in the head.
func (s *State) chainUndos() {
	if len(s.Unwind) <= maxLooseUndos {
		return
	}
	chain, keys := slices.Sorted(slices.Values(s.Unwind[:maxLooseUndos])), make([]key, maxLooseUndos)
	for i, n := range chain {
		keys[i] = undoKey(n)
	}
	s.undos.prefetch(s.stored, keys)
	for i, n := range chain[1:] {
		s.undo(n).Before = append(slices.Clip(s.undo(n).Before), chain[i])
		s.undos.touch(s.stored, undoKey(n))
	}
	s.Unwind = append(s.Unwind[maxLooseUndos:], slices.Max(chain))
}

// condemn makes all that a path has done due for compensation.
func (s *State) condemn(p *path) { s.Unwind, p.Undo = append(s.Unwind, p.Undo...), nil }

func (s *State) applyClosing(e *flow.Event) {
	s.Closing = &closing{e.Status, e.Node, e.Actor, e.Comment, e.Message}
	s.Paused, s.Steps, s.Stepped = false, 0, 0
	if e.Value != nil {
		s.vars.put(s.stored, outputKey, expr.NewValue(e.Value))
	}
	if e.Status != flow.Completed {
		s.editPath(mainPath, s.condemn)
	}
}

// arm records that p's call has had its effect, or may have, if its node has a
// compensation.
func (st *stepper) arm(p *path, kind flow.EventType, result json.RawMessage) {
	spec := st.node(p).Compensate
	if spec == nil {
		return
	}
	e := flow.Event{Type: kind, ID: st.visitKey(p) + "/undo", Value: result}
	var names []string
	if spec.With != nil {
		names = spec.With.Names()
	}
	for _, name := range names {
		if value := st.lookup(p, name); value != nil {
			if e.Set == nil {
				e.Set = flow.Vars{}
			}
			e.Set[name] = value.JSON()
		}
	}
	if result != nil && !slices.Contains(names, "result") {
		e.Value = orNull(nil)
	}
	st.emitOn(p, e)
}

// abandonCall withdraws the task of a path that is being cancelled. If a call
// that can be compensated may be under way, the run waits to hear how it ends.
func (st *stepper) abandonCall(p *path) {
	node := st.node(p)
	if node == nil || node.Compensate == nil {
		st.revoke(p)
		return
	}
	var result json.RawMessage
	if p.Uncertain || p.Phase == deferred {
		result = orNull(nil)
	}
	if (p.Phase == running || p.Phase == delayed) && !st.issuedNow(p) {
		st.plan.Recalled = append(st.plan.Recalled, TaskID{p.ID, p.Dispatch})
		st.arm(p, flow.CompensationExpected, result)
		return
	}
	if st.revoke(p); result != nil {
		st.arm(p, flow.CompensationArmed, result)
	}
}

// takeRecalled learns how a recalled task ended.
func (st *stepper) takeRecalled(u *undo, r *Report) {
	e := flow.Event{Type: flow.CompensationSettled, Node: u.Node, ID: strconv.Itoa(r.Dispatch), Value: u.Result}
	switch {
	case r.Result != nil:
		e.Value = r.Result
	case r.Deferred > 0, r.Failure != nil && leavesDoubt(r.Failure):
		e.Value = orNull(nil)
	}
	st.emit(e)
}

// unwind makes the next compensation ready, one at a time, and ends a closing
// run after the last.
func (st *stepper) unwind() {
	switch {
	case st.Undoer != 0 || st.Expected > 0:
	case len(st.Unwind) > 0:
		st.emit(flow.Event{Type: flow.CompensationDue, Node: st.undo(slices.Max(st.Unwind)).Node, Branch: st.LastBranch + 1})
	case st.Closing != nil:
		c, output := st.Closing, json.RawMessage(nil)
		if value := st.vars.get(st.stored, outputKey); value != nil {
			output = value.JSON()
		}
		st.finish(flow.Event{Status: c.Status, Node: c.Node, Actor: c.Actor, Comment: c.Comment, Message: c.Message, Value: output})
	}
}

// callOf is the call that p makes at its node, or nil.
func callOf(p *path, node *graph.Node) *graph.CallSpec {
	if p.Undoing != 0 {
		return &node.Compensate.Call
	}
	return node.Call
}

func (st *stepper) undoInput(p *path, node *graph.Node) (json.RawMessage, *flow.Failure) {
	sc, result := st.scope(p), st.undo(p.Undoing).Result
	sc.result = expr.NewValue(result)
	with, failure := sc.eval("compensate: with", node.Compensate.With)
	if failure != nil && string(result) == "null" && slices.Contains(node.Compensate.With.Names(), "result") {
		failure.Message += " (result is null, as it is when nobody knows whether the call had its effect)"
	}
	return with, failure
}
