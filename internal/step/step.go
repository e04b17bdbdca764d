// Package step holds all of Stride's workflow rules as one function, Step. It
// does no I/O and reads no clock: a runtime gives it a state and an input, and
// carries out the plan that it returns.
package step

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// Engine is the version of the rules in this package. Raise it when the same
// state and input would give another plan.
const Engine = 2

// A run's limits.
const (
	maxVarBytes     = jsonx.MaxValueBytes
	maxSupersteps   = 100_000
	MaxHistoryBytes = 64 << 20
	maxDepth        = 32 // of child runs
)

// One plan holds little more than this, so that no commit holds up Redis for
// long. Nodes that are left make Head.HasWork true; reports go in Plan.Mail.
const (
	maxPlanStarts = 1000
	maxPlanBytes  = 8 << 20
)

// Nodes wait to start while a run's queued and running calls hold this much in
// large inputs, so that a wide parallel cannot fill Redis with copies of one.
const (
	maxTaskBytes = 64 << 20
	largeInput   = 4 << 10
)

// ReleaseAfter is how long a runtime holds a report for the other members of
// its superstep.
const ReleaseAfter = time.Second

// Input is what moves a run: Start, Reports, or a command such as Decide.
type Input interface {
	// take records the input, or refuses it before any event.
	take(*stepper) error
}

// Plan is what a runtime must do, all or nothing, after a step.
type Plan struct {
	Events []flow.Event
	Tasks  []Task
	// Revoked tasks must not start. One that has is still to be reported.
	Revoked []TaskID
	// Recalled tasks must not start either, but each is to be reported: as Lost if
	// it had not. One that has started is left to finish undisturbed.
	Recalled []TaskID
	Mail     []Mail
	// Lateness says, for each timer that fired, how long ago it was due.
	Lateness []time.Duration
}

// Step applies an input to a state and starts the nodes that it makes ready,
// as a new superstep. An error that wraps one of flow's refusals leaves the
// state as it was; after any other, the state must be thrown away.
func Step(g *graph.Graph, s *State, in Input, now time.Time) (Plan, error) {
	return new(Scratch).Step(g, s, in, now)
}

// Scratch is memory that one step after another can use.
type Scratch struct{ stepper stepper }

var scratches = sync.Pool{New: func() any { return new(Scratch) }}

// Borrow returns a Scratch that has been used before, if there is one.
func Borrow() *Scratch { return scratches.Get().(*Scratch) }

// Return gives back what Borrow lent, once its plan has been carried out.
func (scratch *Scratch) Return() { scratches.Put(scratch) }

// Step is [Step], but the plan's Events and Tasks are good only until the next.
func (scratch *Scratch) Step(g *graph.Graph, s *State, in Input, now time.Time) (plan Plan, err error) {
	defer s.guard(&err)
	st := &scratch.stepper
	plan = Plan{Events: slices.Grow(st.plan.Events[:0], 5), Tasks: st.plan.Tasks[:0]}
	*st = stepper{State: s, graph: g, now: now, at: timeOf(max(now.UnixMilli(), s.Updated)), plan: plan, scopes: st.scopes[:0]}
	if err := in.take(st); err != nil {
		return Plan{}, err
	}
	st.advance()
	return st.plan, nil
}

// stepper is one Step in progress.
type stepper struct {
	*State
	graph *graph.Graph
	now   time.Time
	at    time.Time // for events: in milliseconds, and never before the last one
	plan  Plan

	scopes []scope // memory for them

	opened          bool // this step started a superstep
	starts, payload int
}

func (st *stepper) emit(e flow.Event) {
	e.Seq, e.At = st.Seq+1, st.at
	e.Superstep = max(e.Superstep, st.Superstep)
	if len(e.Set) == 0 {
		e.Set = nil // as it reads back from storage
	}
	st.plan.Events = append(st.plan.Events, e)
	before := st.HistoryBytes
	st.apply(&st.plan.Events[len(st.plan.Events)-1])
	st.payload += st.HistoryBytes - before
}

// emitOn emits an event about a path and its node.
func (st *stepper) emitOn(p *path, e flow.Event) {
	e.Node, e.Branch = p.Node, p.ID
	st.emit(e)
}

func (st *stepper) node(p *path) *graph.Node { return st.graph.Node(p.Node) }

// advance starts what is ready, as far as one plan allows.
func (st *stepper) advance() {
	if st.Final == "" && st.Closing == nil && st.HistoryBytes > MaxHistoryBytes {
		st.fail(fmt.Sprintf("the history passed the limit of %d MiB", MaxHistoryBytes>>20))
	}
	st.unwind()
	if st.HasWork() {
		st.prefetchPaths(st.Ready[:min(len(st.Ready), maxPlanStarts)])
	}
	for len(st.Ready) > 0 && (st.opened || st.mayStart()) && st.hasRoom() {
		if p := st.path(st.Ready[0]); p.Phase == forked {
			st.startBranches(p)
		} else {
			st.start(p)
		}
		st.unwind()
	}
	if st.opened && st.Members == 0 {
		st.closeSuperstep()
	}
	for i := range st.plan.Tasks {
		t := &st.plan.Tasks[i]
		t.Alone = t.Path == mainPath && t.Child == nil && !t.Notice || t.Superstep != 0 && st.Members == 1
	}
}

func (st *stepper) hasRoom() bool {
	return st.starts < maxPlanStarts && st.payload < maxPlanBytes && st.TaskBytes < maxTaskBytes
}

// start begins a ready path's node.
func (st *stepper) start(p *path) {
	st.starts++
	if !st.opened {
		if st.Superstep >= maxSupersteps && p.Undoing == 0 {
			st.fail(fmt.Sprintf("the run reached the limit of %d supersteps at node %q", maxSupersteps, p.Node))
			return
		}
		st.closeSuperstep()
		st.emit(flow.Event{Type: flow.SuperstepStarted, Superstep: st.Superstep + 1})
		st.opened = true
	}
	node := st.node(p)
	started := flow.Event{Type: flow.NodeStarted, Stage: node.Stage}
	if p.Undoing != 0 {
		started = flow.Event{Type: flow.CompensationStarted}
	}
	if node.Timer != nil {
		due, failure := st.timerDue(p, node.Timer)
		if failure != nil {
			st.raise(p, failure)
			return
		}
		started.Due = &due
	}
	if node.Workflow != "" {
		started.ID, started.Name = childID(st.ID, st.Children+1), node.Workflow
	}
	st.dispatch(p, started)
}

// closeSuperstep ends the wait for the open superstep's tasks. Those that are
// unfinished go on, and are applied as soon as they report.
func (st *stepper) closeSuperstep() {
	if st.Open {
		st.emit(flow.Event{Type: flow.SuperstepCompleted})
	}
}

// after rounds up to a millisecond, so that nothing is due early.
func (st *stepper) after(d time.Duration) time.Time { return roundUp(st.now.Add(d)) }

func roundUp(t time.Time) time.Time { return timeOf(t.Add(time.Millisecond - 1).UnixMilli()) }
