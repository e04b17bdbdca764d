package step

import (
	"encoding/json"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
)

// outcome is how a node ended, other than by failing.
type outcome struct {
	result  json.RawMessage
	verdict flow.Verdict
	set     flow.Vars // assigned before the node's own `set`
}

// complete assigns a node's variables and follows its route. If either fails,
// the incident keeps the outcome, so that a retry does not run the node again.
func (st *stepper) complete(p *path, out outcome) {
	node, sc := st.node(p), st.scope(p)
	sc.set = out.set
	if out.result != nil {
		sc.result = expr.NewValue(out.result)
	}
	done := flow.Event{Type: flow.NodeCompleted, Attempt: retried(p)}
	var failure *flow.Failure
	switch out.verdict {
	case flow.Reject:
		failure = st.follow(sc, "on_reject", node.Approval.OnReject, done)
	case flow.Return:
		failure = st.follow(sc, "on_return", node.Approval.OnReturn, done)
	case expired:
		failure = st.follow(sc, "deadline: to", node.Deadline.To, done)
	default:
		if failure = sc.assign("set", node.Set); failure == nil {
			failure = st.follow(sc, "next", node.Next, done)
		}
	}
	if failure != nil {
		st.raiseHolding(p, failure, out)
	}
}

// retried is the attempt's number, where it is worth recording.
func retried(p *path) int {
	if p.Attempt > 1 {
		return p.Attempt
	}
	return 0
}

// follow chooses from a route and moves the path with the given event.
func (st *stepper) follow(sc *scope, field string, route graph.Route, e flow.Event) (failure *flow.Failure) {
	if e.To, failure = st.destination(sc, field, route); failure == nil {
		st.moveOn(sc, &e)
	}
	return failure
}

// destination is where a route leads. With no route, a branch goes to its merge
// and the main path goes nowhere.
func (st *stepper) destination(sc *scope, field string, route graph.Route) (to string, failure *flow.Failure) {
	if route != nil {
		to, failure = sc.choose(field, route)
	} else if sc.path.ID != mainPath {
		to = st.node(st.path(sc.path.Parent)).Parallel.Merge.Name
	}
	if failure == nil {
		failure = sc.checkSize()
	}
	return to, failure
}

// moveOn takes a path to e.To or, if that is empty, completes the run.
func (st *stepper) moveOn(sc *scope, e *flow.Event) {
	e.Set = sc.set
	st.emitOn(sc.path, *e)
	if e.To == "" {
		st.end(flow.Event{Status: flow.Completed})
	} else {
		st.settle(sc.path)
	}
}

// settle handles a branch whose next node is not in its block: it has arrived
// at its merge, or it leaves, and its parent goes on in its place.
func (st *stepper) settle(p *path) {
	for next := st.node(p); p.ID != mainPath; {
		parent := st.path(p.Parent)
		parallel := st.node(parent)
		if next == parallel.Parallel.Merge {
			st.arrive(p, parent, next.Merge)
			return
		}
		if next.Block == parallel {
			return
		}
		for _, branch := range st.branches(parent) {
			if branch != p {
				st.cancel(branch)
			}
		}
		st.emit(flow.Event{Type: flow.BranchLeft, Node: parallel.Name, Branch: p.ID, To: next.Name})
		p = parent
	}
}

// cancel stops whatever p and the paths below it are doing.
func (st *stepper) cancel(p *path) {
	st.walk(p, func(p *path) {
		switch p.Phase {
		case stopped, arrived:
			return
		case asking:
			st.emitOn(p, flow.Event{Type: flow.ApprovalClosed, ID: approvalID(st.ID, p.Approval)})
		case nesting:
			st.plan.Mail = append(st.plan.Mail, Mail{childID(st.ID, p.Child), Report{Cancel: true}})
		}
		st.abandonCall(p)
		st.emitOn(p, flow.Event{Type: flow.NodeCancelled})
	})
}
