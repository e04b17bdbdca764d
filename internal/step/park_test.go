package step_test

import (
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// park reports the only task as parked, a minute on, and returns its successor.
func (d *driver) park(failure *flow.Failure) step.Task {
	task := d.tasks[0]
	d.tasks, d.now = nil, d.now.Add(time.Minute)
	d.must(step.Reports{{TaskID: task.TaskID, Node: task.Node, Parked: "bank", Delay: time.Hour, Failure: failure, FreeAttempt: failure != nil}})
	return d.tasks[0]
}

func TestFailedProbesDoNotUseUpTheHistory(t *testing.T) {
	d := start(t, parse(t, `{name: pay, start: a, nodes: {a: {type: action, action: echo}}}`), `{}`)
	d.park(nil) // this ends the superstep
	before := d.open().HistoryBytes
	for range 20 {
		d.park(&flow.Failure{Kind: flow.FailureError, Message: "503", Body: []byte(`"an error page"`)})
	}
	if grown := d.open().HistoryBytes - before; grown != 0 {
		t.Errorf("the outage counted for %d bytes", grown)
	}
	if run := d.finish(); run.Status != flow.Completed {
		t.Errorf("the run is %s", run.Status)
	}
}

func TestANoticeKeepsItsPlaceInLine(t *testing.T) {
	d := start(t, parse(t, `{name: told, start: a, on_end: {channel: ops}, nodes: {a: {type: end}}}`), `{}`)
	d.report(1)
	if first, second := d.park(nil).Call.Since, d.park(nil).Call.Since; first == 0 || first != second {
		t.Errorf("in line since %d, then since %d", first, second)
	}
}
