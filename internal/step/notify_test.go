package step_test

import (
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// answer makes the given report on the only task, when that is due.
func (d *driver) answer(r step.Report) {
	task := d.tasks[0]
	if d.tasks = nil; task.Due.After(d.now) {
		d.now = task.Due
	}
	r.TaskID, r.Node = task.TaskID, task.Node
	d.must(step.Reports{r})
}

const telling = `{name: told, start: a, nodes: {a: {type: notify, channel: ops, queue: mail}}}`

func TestANotifyNodesMessageGoesOnBesideItsRun(t *testing.T) {
	down := &flow.Failure{Kind: flow.FailureNetwork, Message: "down"}
	for name, c := range map[string]struct {
		report  step.Report
		attempt int
	}{
		"failed":    {step.Report{Failure: down}, 3},
		"postponed": {step.Report{Delay: time.Second}, 1},
		"unoffered": {step.Report{Unoffered: true}, 1},
	} {
		d := start(t, parse(t, telling), `{}`)
		first := d.tasks[0].Call
		d.answer(c.report)
		if status := d.open().Final; status != flow.Completed || len(d.tasks) != 1 {
			t.Fatalf("%s: the run is %q, with tasks %+v", name, status, d.tasks)
		}
		d.answer(c.report)
		if next := d.tasks[0].Call; next.Key != first.Key || next.Queue != "mail" || string(next.With) != string(first.With) || next.Attempt != c.attempt {
			t.Errorf("%s: %+v, then %+v", name, first, next)
		}
	}
}

func TestANoticeWaitsADayForItsChannel(t *testing.T) {
	d := start(t, parse(t, telling), `{}`)
	unoffered := step.Report{Unoffered: true, Reason: "no such channel"}
	for range 3 {
		d.answer(unoffered)
		d.now = d.now.Add(12 * time.Hour)
	}
	if last := d.events[len(d.events)-1]; last.Type != flow.NotificationFailed || last.Error.Message != unoffered.Reason || len(d.tasks) > 0 {
		t.Errorf("%+v, with tasks %+v", last, d.tasks)
	}
}
