package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/expr"
	"github.com/stride/stride/internal/graph"
)

func (st *stepper) timerDue(p *path, timer *graph.TimerSpec) (time.Time, *flow.Failure) {
	if timer.After != nil {
		return st.dueAfter(p, "after", timer.After)
	}
	text, failure := st.scope(p).text("until", timer.Until)
	if failure != nil {
		return time.Time{}, failure
	}
	until, err := graph.ParseTime(text)
	if err != nil {
		return time.Time{}, badExpression("until", err)
	}
	return timeOf(min(max(roundUp(until).UnixMilli(), st.at.UnixMilli()), lastMilli)), nil
}

func (st *stepper) dueAfter(p *path, field string, after *expr.Template) (time.Time, *flow.Failure) {
	text, failure := st.scope(p).text(field, after)
	if failure != nil {
		return time.Time{}, failure
	}
	delay, err := graph.ParseDuration(text)
	if err != nil {
		return time.Time{}, badExpression(field, err)
	}
	return st.after(delay), nil
}

// wait emits the event that makes a path wait for outside input, with a timer
// for the node's deadline if it has one.
func (st *stepper) wait(p *path, node *graph.Node, e flow.Event) {
	if node.Deadline == nil {
		st.emitOn(p, e)
		return
	}
	due, failure := st.dueAfter(p, "deadline: after", node.Deadline.After)
	if failure != nil {
		st.raise(p, failure)
		return
	}
	e.Due = &due
	st.dispatch(p, e)
}

// expired stands for the verdict of a wait whose deadline has passed.
const expired flow.Verdict = "expired"

func (st *stepper) expire(p *path) {
	passed := flow.Event{Type: flow.DeadlinePassed}
	if p.Phase == asking {
		passed.ID = approvalID(st.ID, p.Approval)
	}
	st.emitOn(p, passed)
	st.complete(p, outcome{result: orNull(nil), verdict: expired})
}

// lastMilli ends the year 9999, past which JSON cannot hold a time.
const lastMilli = 253402300799999
