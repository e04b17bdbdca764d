package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/definition/graph"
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
	due, err := st.node(p).Calendar.Add(st.now, text)
	if err != nil {
		return time.Time{}, badExpression(field, err)
	}
	return roundUp(due), nil
}

// lastMilli ends the year 9999, past which JSON cannot hold a time.
const lastMilli = 253402300799999
