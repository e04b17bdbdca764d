package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
)

func (st *stepper) timerDue(p *path, timer *graph.TimerSpec) (time.Time, *flow.Failure) {
	if timer.After != nil {
		text, failure := st.scope(p).text("after", timer.After)
		if failure != nil {
			return time.Time{}, failure
		}
		delay, err := graph.ParseDuration(text)
		if err != nil {
			return time.Time{}, badExpression("after", err)
		}
		return st.after(delay), nil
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

// lastMilli ends the year 9999, past which JSON cannot hold a time.
const lastMilli = 253402300799999
