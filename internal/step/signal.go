package step

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
)

// A run keeps no more than this for nodes that it has yet to reach.
const (
	maxKeptSignals = 1000
	maxKeptBytes   = maxVarBytes
)

const maxSignalKeyBytes = 255

// signalQueue pairs the signals of one name with the paths that wait for it,
// each oldest first.
type signalQueue struct {
	Kept    []int `json:"kept,omitempty"` // by the seq of their events
	Waiting []int `json:"waiting,omitempty"`
}

func (s *State) signalQueue(name string) signalQueue {
	if queue := s.signals.get(s.stored, signalKey(name)); queue != nil {
		return *queue
	}
	return signalQueue{}
}

func (s *State) editSignals(name string, change func(*signalQueue)) {
	queue := s.signalQueue(name)
	change(&queue)
	s.signals.put(s.stored, signalKey(name), &queue)
}

func (s *State) keepSignal(e *flow.Event) {
	s.editSignals(e.Name, func(q *signalQueue) { q.Kept = append(q.Kept, e.Seq) })
	s.vars.put(s.stored, bodyKey(e.Seq), expr.NewValue(e.Value))
	s.KeptSignals, s.KeptBytes = s.KeptSignals+1, s.KeptBytes+len(e.Value)
	if e.ID != "" {
		s.signalKeys.put(s.stored, sentKey(e.Name, e.ID), &struct{}{})
	}
}

func (s *State) oldestSignal(name string) json.RawMessage {
	return s.vars.get(s.stored, bodyKey(s.signalQueue(name).Kept[0])).JSON()
}

func (s *State) dropSignal(name string) {
	s.KeptSignals, s.KeptBytes = s.KeptSignals-1, s.KeptBytes-len(s.oldestSignal(name))
	s.editSignals(name, func(q *signalQueue) {
		s.vars.put(s.stored, bodyKey(q.Kept[0]), nil)
		q.Kept = q.Kept[1:]
	})
}

func (s *State) listen(p *path, e *flow.Event) {
	p.await(listening, e)
	p.Signal = e.Name
	s.editSignals(e.Name, func(q *signalQueue) { q.Waiting = append(q.Waiting, p.ID) })
}

func (s *State) stopListening(name string, pathID int) {
	s.editSignals(name, func(q *signalQueue) {
		if i := slices.Index(q.Waiting, pathID); i >= 0 {
			q.Waiting = slices.Delete(q.Waiting, i, i+1)
		}
	})
}

func (st *stepper) awaitSignal(p *path, node *graph.Node) {
	if len(st.signalQueue(node.Signal).Kept) > 0 {
		st.takeInOrder(p, node.Signal)
	} else if due, failure := st.deadline(p, node); failure != nil {
		st.raise(p, failure)
	} else {
		st.wait(p, flow.Event{Type: flow.SignalAwaited, Name: node.Signal, Due: due})
	}
}

// takeInOrder gives p the oldest signal of a name, once the branches beside it have
// taken those that came earlier. Otherwise the order of their tasks would decide a race.
func (st *stepper) takeInOrder(p *path, name string) {
	for seq, phase := st.signalQueue(name).Kept[0], p.Phase; p.Phase == phase; { // an earlier one may cancel it
		first := st.firstInLine(p, seq)
		if first == p {
			st.takeSignal(p, name)
			return
		}
		st.revoke(first)
		st.takeSignal(first, st.node(first).Signal)
	}
}

// firstInLine is the branch that is at a signal node and whose signal came first, if
// that was before the event with this seq. Otherwise it is p.
func (st *stepper) firstInLine(p *path, seq int) *path {
	came := func(n *graph.Node) int {
		if n != nil && n.Type == graph.Signal && n.Block != nil {
			if kept := st.signalQueue(n.Signal).Kept; len(kept) > 0 {
				return kept[0]
			}
		}
		return seq
	}
	if p.ID == mainPath || st.KeptSignals == 1 || !slices.ContainsFunc(st.graph.Nodes, func(n *graph.Node) bool { return came(n) < seq }) {
		return p
	}
	st.walk(st.path(mainPath), func(other *path) {
		if other.Phase != ready && other.Phase != running {
			return
		}
		if at := came(st.node(other)); at < seq {
			p, seq = other, at
		}
	})
	return p
}

func (st *stepper) takeSignal(p *path, name string) {
	body, taken := st.oldestSignal(name), flow.Event{Type: flow.SignalTaken, Name: name}
	if p.Phase == listening {
		st.revoke(p)
	}
	if p.Phase == ready { // it has had no node.started
		taken.Stage = st.node(p).Stage
	}
	st.emitOn(p, taken)
	st.complete(p, outcome{result: body})
}

// Signal wakes the path that has waited longest for its name, or is kept for
// the next that does. One whose name and Key the run has had does nothing.
type Signal struct {
	Name  string
	Body  json.RawMessage // clean JSON; nil is null
	Key   string
	Actor string
}

func (in Signal) take(st *stepper) error {
	switch {
	case !slices.ContainsFunc(st.graph.Nodes, func(n *graph.Node) bool { return n.Type == graph.Signal && n.Signal == in.Name }):
		return fmt.Errorf("signal %.100q %w in workflow %q", in.Name, flow.ErrNotFound, st.Workflow)
	case len(in.Key) > maxSignalKeyBytes || !utf8.ValidString(in.Key):
		return fmt.Errorf("%w idempotency key: it must be text of at most %d bytes", flow.ErrInvalid, maxSignalKeyBytes)
	case in.Key != "" && st.signalKeys.get(st.stored, sentKey(in.Name, in.Key)) != nil:
		return nil
	case st.Final != "" || st.Closing != nil:
		return st.requireUnfinished()
	}
	listener := st.listener(in.Name)
	if listener == nil && (st.KeptSignals >= maxKeptSignals || st.KeptBytes+len(in.Body) > maxKeptBytes) {
		return fmt.Errorf("%w: run %q keeps at most %d signals, or %d MiB of them, that no node has taken",
			flow.ErrConflict, st.ID, maxKeptSignals, maxKeptBytes>>20)
	}
	st.emit(flow.Event{Type: flow.SignalReceived, Name: in.Name, ID: in.Key, Actor: in.Actor, Value: orNull(in.Body)})
	if listener != nil {
		st.takeInOrder(listener, in.Name)
	}
	return nil
}

// listener is the path that has waited longest for a signal, or nil. One whose
// deadline has passed is not woken, however late its timer is.
func (st *stepper) listener(name string) *path {
	for _, id := range st.signalQueue(name).Waiting {
		if p := st.path(id); p.Due == 0 || st.now.UnixMilli() < p.Due {
			return p
		}
	}
	return nil
}
