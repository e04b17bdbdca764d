package step_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// refunds cancels a run that waits, and returns the input of each compensation.
func (d *driver) refunds() (inputs []string) {
	for d.must(step.Cancel{}); len(d.tasks) > 0; d.report(1) {
		inputs = append(inputs, string(d.tasks[0].Call.With))
	}
	d.requireReplay()
	return inputs
}

func TestASkipThatFailsArmsNoCompensation(t *testing.T) {
	d := block(t, `
  a:
    type: action
    action: pay
    with: {failures: 1}
    retry: {attempts: 1}
    set: {id: "${result.id}"}
    compensate: {action: refund, with: {paid: "${result}"}}
    next: b
  b: {type: signal}`)
	d.must(step.Skip{Result: []byte(`{"ID":7}`)})
	d.must(step.Skip{Result: []byte(`{"id":7}`)})
	if got := d.refunds(); len(got) != 1 || got[0] != `{"paid":{"id":7}}` {
		t.Errorf("refunded %q", got)
	}
}

func TestAnOptionalCallThatMayHaveHadItsEffectIsUndone(t *testing.T) {
	g := parse(t, definition(`
  a: {type: action, action: hold, optional: true, retry: {attempts: 1}, compensate: {action: free}, next: b}
  b: {type: signal}`))
	for kind, want := range map[flow.FailureKind]int{flow.FailureTimeout: 1, flow.FailureResult: 1, flow.FailureHTTP: 0} {
		d := start(t, g, "{}")
		failed := step.Report{TaskID: d.tasks[0].TaskID, Failure: &flow.Failure{Kind: kind}}
		d.tasks = nil
		d.must(step.Reports{failed})
		if got := d.refunds(); len(got) != want {
			t.Errorf("after a failure of kind %s, undone %d times", kind, len(got))
		}
	}
}

func TestACompensationThatNeedsAnUnknownResultSaysSo(t *testing.T) {
	d := start(t, parse(t, `{name: w, start: a, nodes: {fail: {type: end, status: failed},
		a: {type: action, action: pay, on_error: fail, compensate: {action: refund, with: {id: "${result.id}"}}}}}`), `{}`)
	d.must(step.Reports{{TaskID: d.tasks[0].TaskID, Failure: &flow.Failure{Kind: flow.FailureTimeout}, Permanent: true}})
	d.tasks = d.tasks[1:]
	if run := d.finish(); len(run.Incidents) != 1 || !strings.Contains(run.Incidents[0].Message, "result is null") {
		t.Errorf("the run is %s, with %+v", run.Status, run.Incidents)
	}
}
