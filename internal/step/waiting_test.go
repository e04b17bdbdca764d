package step_test

import (
	"testing"
	"time"

	"github.com/stride/stride/internal/step"
)

func TestTheDelayForAWorkerCountsFromTheFirstThatLackedTheCall(t *testing.T) {
	d := start(t, parse(t, `{name: w, start: a, nodes: {a: {type: action, action: pay}}}`), `{}`)
	d.now = d.now.Add(time.Hour) // as behind a breaker
	task := d.must(step.Reports{{TaskID: d.tasks[0].TaskID, Unoffered: true, Reason: "no action"}}).Tasks[0]
	if wait := task.Due.Sub(d.now); wait > time.Second {
		t.Errorf("the first delay is %v", wait)
	}
	for waited, want := range map[time.Duration]time.Duration{4 * time.Second: 2 * time.Second, time.Hour: 30 * time.Second} {
		now := d.now.Add(waited)
		due, err := d.open().StillWaits(&task, &step.Report{TaskID: task.TaskID, Unoffered: true, Reason: "no endpoint"}, now)
		if err != nil || due.Sub(now) != want {
			t.Errorf("after %v: a delay of %v, %v", waited, due.Sub(now), err)
		}
	}
}
