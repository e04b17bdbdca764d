package step

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// TaskID names a task within its run. Each reissue has a higher Dispatch.
type TaskID struct {
	Path     int `json:"branch,omitempty"`
	Dispatch int `json:"dispatch"`
}

// Task is one execution of a node. A runtime reports on it exactly once: after
// making its Call or, if it has none, as soon as it is due. A Child needs a
// report only if it cannot be started.
type Task struct {
	Node string `json:"node"`
	TaskID
	// Superstep is the one whose barrier waits for the task, or 0 for none.
	Superstep int `json:"superstep,omitempty"`
	// Alone says that no other report is to be waited for or expected with it.
	Alone bool `json:"alone,omitempty"`
	// Races says that a merge waits for the first branches only, so the report
	// must not be held for the others.
	Races bool `json:"races,omitempty"`
	// Undoes says that the call is a compensation, which nothing holds back.
	Undoes bool `json:"undoes,omitempty"`
	// Notice says that the task is on no path. It is never revoked, and is wanted
	// even when its run is paused or has ended.
	Notice bool   `json:"notice,omitempty"`
	Call   *Call  `json:"call,omitempty"`
	Child  *Child `json:"child,omitempty"`

	Type graph.Type `json:"-"`
	Due  time.Time  `json:"-"` // zero is now
	// Jitter is the part of the wait until Due that differs from run to run.
	Jitter time.Duration `json:"-"`
}

// Call is what a worker needs to run an action, with no state or graph at hand.
type Call struct {
	Action    string          `json:"action"`
	With      json.RawMessage `json:"with,omitempty"`
	Keys      json.RawMessage `json:"keys,omitempty"` // see graph.CallSpec
	Key       string          `json:"key"`            // the same on every attempt
	Attempt   int             `json:"attempt"`
	Timeout   time.Duration   `json:"timeout"`
	Breaker   string          `json:"breaker,omitempty"`
	Condition bool            `json:"condition,omitempty"`

	Attempts int `json:"attempts"`
	// Blocks says that the call's last failure will raise an incident.
	Blocks bool `json:"blocks,omitempty"`
	// Optional says that the run would sooner skip the call than wait out an outage.
	Optional bool `json:"optional,omitempty"`
	// Uncertain says that an earlier attempt may have had its effect.
	Uncertain bool `json:"uncertain,omitempty"`

	// UnofferedSince is when the history first said that a worker lacks what the call needs.
	UnofferedSince int64 `json:"unoffered_since,omitempty"`

	Queue  string `json:"-"`
	Reason string `json:"-"` // why this attempt is delayed

	// Parked names the dependency in whose line the task waits, in order of Since.
	Parked string `json:"parked,omitempty"`
	Since  int64  `json:"-"`
}

// Report says how a task ended. With only its ID, the task was done.
type Report struct {
	TaskID
	Node string `json:"node,omitempty"`

	Result    json.RawMessage `json:"result,omitempty"`
	Failure   *flow.Failure   `json:"failure,omitempty"`
	Permanent bool            `json:"permanent,omitempty"`
	// Miswritten says that the Failure is the definition's fault, and is always an incident.
	Miswritten bool `json:"miswritten,omitempty"`
	// Delay is the least time before the next attempt. With no Failure, the call
	// was postponed for Reason.
	Delay  time.Duration `json:"delay,omitempty"`
	Reason string        `json:"reason,omitempty"`
	// Deferred is how long to wait for the callback that will finish the call.
	Deferred time.Duration `json:"deferred,omitempty"`
	// Parked names a dependency to wait for, with Delay as the longest wait.
	Parked string `json:"parked,omitempty"`
	// FreeAttempt says that the Failure is part of an outage, and need cost no attempt.
	FreeAttempt bool `json:"spared,omitempty"`
	// Unoffered says that the worker has no such action, endpoint or channel.
	Unoffered bool `json:"unoffered,omitempty"`
	// Lost says that the task vanished before any call was made.
	Lost bool `json:"lost,omitempty"`
	// Held says that the task was not begun, because its run is paused.
	Held bool `json:"held,omitempty"`

	// A report that is Mail is on no task. It tells how a Child ended, or that
	// the parent has no more use for this run.
	Child  string `json:"child,omitempty"`
	Cancel bool   `json:"cancel,omitempty"`
	// Withdrawn is set if that is how the Child ended.
	Withdrawn *withdrawal `json:"withdrawn,omitempty"`
}

// Abandoned is the report on a call that its worker claimed and never finished.
func Abandoned(id TaskID, node string) Report {
	return Report{TaskID: id, Node: node, Failure: &flow.Failure{
		Kind:    flow.FailureUnknown,
		Message: "outcome unknown: the worker was lost during the call",
	}}
}

// Reports are applied together, in branch order, and complete the open
// superstep. A runtime holds the reports of a superstep's members until it has
// all Head.Members of them or ReleaseAfter has passed.
type Reports []Report

func (reports Reports) take(st *stepper) error {
	if len(reports) > 1 {
		slices.SortStableFunc(reports, func(a, b Report) int { return cmp.Compare(a.Path, b.Path) })
		ids := make([]int, len(reports))
		for i := range reports {
			ids[i] = reports[i].Path
		}
		st.prefetchPaths(ids)
	}
	for i := range reports {
		if st.payload < maxPlanBytes {
			st.takeReport(&reports[i])
		} else {
			st.plan.Mail = append(st.plan.Mail, Mail{st.ID, reports[i]})
		}
	}
	if len(reports) > 0 {
		st.closeSuperstep()
	}
	return nil
}

func (st *stepper) takeReport(r *Report) {
	p := st.path(r.Path)
	switch {
	case r.Cancel:
		st.dismiss()
	case r.Child != "":
		st.takeChildEnd(p, r)
	case p == nil || p.Dispatch != r.Dispatch:
		if n := st.notices.get(st.stored, noticeKey(r.Dispatch)); n != nil {
			st.takeNoticeReport(n, r)
		} else {
			st.takeLate(r)
		}
	case r.Held:
		st.emitOn(p, flow.Event{Type: flow.NodeHeld})
	case r.Lost, p.Phase != delayed && st.now.UnixMilli() < p.Due:
		st.requeue(p)
	default:
		if p.Due != 0 && p.Phase != delayed {
			st.plan.Lateness = append(st.plan.Lateness, st.now.Sub(timeOf(p.Due)))
		}
		st.execute(p, r)
	}
}

func (st *stepper) takeLate(r *Report) {
	if r.Result != nil || r.Failure != nil {
		st.emit(flow.Event{Type: flow.NodeLate, Node: r.Node, Branch: r.Path, Value: r.Result, Error: r.Failure})
	}
	if st.Expected > 0 {
		if u := st.undo(r.Dispatch); u != nil {
			st.takeRecalled(u, r)
		}
	}
}

func (st *stepper) requeue(p *path) {
	st.dispatch(p, flow.Event{Type: flow.NodeRequeued, Due: optionalTime(p.Due)})
}

// execute finishes a node whose task is done.
func (st *stepper) execute(p *path, r *Report) {
	switch node := st.node(p); {
	case p.Phase == deferred:
		st.takeFailure(p, node, &Report{Failure: &flow.Failure{Kind: flow.FailureTimeout, Message: "no callback came in time"}})
	case node.Call != nil:
		st.takeCall(p, node, r)
	case p.Phase == asking, p.Phase == listening:
		st.fireWaitTimer(p)
	case node.Type == graph.Workflow:
		if r.Failure != nil {
			st.giveUp(p, node, flow.Event{Type: flow.NodeFailed, Error: r.Failure})
		}
	case node.Type == graph.Signal:
		st.awaitSignal(p, node)
	case node.Type == graph.Approval:
		st.requestApproval(p, node)
	case node.Type == graph.Parallel:
		st.split(p, node.Parallel)
	case node.Type == graph.Merge:
		st.merge(p, node, nil)
	case node.Type == graph.End:
		st.reachEnd(p, node.End)
	case node.Type == graph.Timer:
		st.complete(p, outcome{result: orNull(nil)}) // so that a retry does not sleep again
	default:
		st.complete(p, outcome{})
	}
}

// dispatch emits an event that issues a task for p's node, and plans the task.
func (st *stepper) dispatch(p *path, e flow.Event) {
	node := st.node(p)
	task, spec := Task{Node: node.Name, Type: node.Type, Undoes: p.Undoing != 0}, callOf(p, node)
	if e.Type == flow.NodeDeferred || e.Type == flow.NodeRequeued && p.Phase == deferred {
		spec = nil // the task is the callback's deadline
	}
	var with json.RawMessage
	if spec != nil || node.Workflow != "" {
		var failure *flow.Failure
		if with, failure = st.callInput(p, node); failure != nil {
			st.giveUpOn(p, node, failure)
			return
		}
		if st.payload += len(with); len(with) > largeInput {
			e.Bytes = len(with)
		}
	}
	st.emitOn(p, e)
	task.TaskID = TaskID{p.ID, p.Dispatch}
	if e.Due != nil {
		task.Due = *e.Due
	} else if e.Type != flow.NodeRequeued && p.Phase == running {
		task.Superstep, task.Races = st.Superstep, races(node)
	}
	switch {
	case spec != nil:
		task.Call = &Call{
			Action: spec.Action, With: with, Keys: json.RawMessage(spec.Keys), Key: st.visitKey(p), Attempt: p.Attempt, Timeout: spec.Timeout,
			Breaker: spec.Breaker, Condition: node.Type == graph.Condition,
			Queue: spec.Queue, Attempts: spec.Retry.Attempts, Reason: p.Reason, Uncertain: p.Uncertain,
			Blocks:   task.Undoes || node.OnError == nil && !neverBlocks(node),
			Optional: node.Optional && !task.Undoes,
		}
	case p.Phase == nesting:
		task.Child = st.child(p, node, with)
	case e.Due != nil:
		task.Type = graph.Timer // a deadline is one too
	}
	st.plan.Tasks = append(st.plan.Tasks, task)
}

func races(node *graph.Node) bool {
	return node.Block != nil && (node.Block.Parallel.Merge.Merge.Wait > 0 || races(node.Block))
}

// callInput is the node's `with`. A condition that has none gets the variables.
func (st *stepper) callInput(p *path, node *graph.Node) (json.RawMessage, *flow.Failure) {
	if p.Undoing != 0 {
		return st.undoInput(p, node)
	}
	if node.Notify != nil {
		return st.message(p, node.Notify, flow.Notification{Type: flow.NotifyMessage, Node: node.Name})
	}
	if node.With == nil && node.Type == graph.Condition {
		return jsonx.Object(st.visible(p.ID)), nil
	}
	return st.scope(p).eval("with", node.With)
}

// visitKey names p's visit to its node by its place in the graph and not by
// its place in the history, which timing can change.
func (st *stepper) visitKey(p *path) string {
	if p.Undoing != 0 {
		return st.undo(p.Undoing).Key
	}
	visit := "/" + p.Node + "/" + strconv.Itoa(p.Visits.count(p.Node))
	if p.ID == mainPath {
		return st.Nonce + visit
	}
	parent := st.path(p.Parent)
	return st.visitKey(parent) + "/" + strconv.Itoa(p.ID-parent.Block.First) + visit
}

// revoke withdraws p's task, if it has one. This very plan may have issued it.
func (st *stepper) revoke(p *path) {
	if p.Dispatch == 0 {
		return
	}
	id := TaskID{p.ID, p.Dispatch}
	if st.issuedNow(p) {
		st.plan.Tasks = slices.DeleteFunc(st.plan.Tasks, func(t Task) bool { return t.TaskID == id })
		return
	}
	st.plan.Revoked = append(st.plan.Revoked, id)
}

func (st *stepper) issuedNow(p *path) bool {
	return len(st.plan.Events) > 0 && p.Dispatch >= st.plan.Events[0].Seq
}
