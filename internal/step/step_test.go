package step_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

const eachFlow = `
name: each
start: split
nodes:
  split: {type: parallel, each: "${lists.range(n)}", as: i, branch: double, merge: join %s}
  double: {type: action, action: echo, with: {v: "${i * 2}"}, set: {v: "${result.v}"}}
  join: {type: merge, collect: {all: "${v}"}, next: done}
  done: {type: end, output: "${sum(all)}"}`

const loopFlow = `
name: loop
start: [{to: count, set: {i: 0}}]
nodes:
  count:
    type: action
    action: echo
    set: {i: "${i + 1}"}
    next: [{when: i < n, to: count}, {to: done}]
  done: {type: end, output: "${i}"}`

func TestACommitCostsWhatItChanges(t *testing.T) {
	ballast := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		source string
		output func(n int) int
	}{
		"each":         {fmt.Sprintf(eachFlow, ""), func(n int) int { return n * (n - 1) }},
		"limited each": {fmt.Sprintf(eachFlow, ", limit: 10"), func(n int) int { return n * (n - 1) }},
		"loop":         {loopFlow, func(n int) int { return n }},
	} {
		traffic := func(n int) int {
			d := start(t, parse(t, c.source), fmt.Sprintf(`{"n":%d,"ballast":%q}`, n, ballast))
			for d.traffic = 0; len(d.tasks) > 0 || d.open().HasWork(); {
				if plan := d.report(min(len(d.tasks), 1000)); len(plan.Tasks) > 1000 {
					t.Fatalf("%s: one plan has %d tasks", name, len(plan.Tasks))
				}
			}
			spent := d.traffic
			if got := string(d.run().Output); got != fmt.Sprint(c.output(n)) {
				t.Fatalf("%s of %d gave %s", name, n, got)
			}
			return spent
		}
		if small, large := traffic(300), traffic(3000); small > len(ballast)/2 || large > 12*small {
			t.Errorf("%s moved %d bytes for 300 and %d for 3,000", name, small, large)
		}
	}
}

func TestUndoingAWideParallelCostsWhatItUndoesAndGoesInReverse(t *testing.T) {
	traffic := func(branches int) int {
		d := start(t, parse(t, `
name: wide
start: split
nodes:
  split: {type: parallel, each: "${lists.range(n)}", as: i, branch: book, merge: join}
  book: {type: action, action: echo, compensate: {action: echo}, next: pay}
  pay: {type: action, action: echo, compensate: {action: echo}}
  join: {type: merge, next: refuse}
  refuse: {type: end, status: failed}`), fmt.Sprintf(`{"n":%d}`, branches))
		var undone []string
		for len(d.tasks) > 0 || d.open().HasWork() {
			if len(d.tasks) > 0 && d.tasks[0].Undoes {
				undone = append(undone, d.tasks[0].Call.Key)
			}
			d.report(len(d.tasks))
		}
		var armed []string
		for _, e := range slices.Backward(d.events) {
			if e.Type == flow.CompensationArmed {
				armed = append(armed, e.ID)
			}
		}
		if len(armed) != 2*branches || !slices.Equal(undone, armed) {
			t.Errorf("of %d branches, %d calls were made and %d undone, or not in reverse", branches, len(armed), len(undone))
		}
		return d.traffic
	}
	if small, large := traffic(150), traffic(1500); large > 12*small {
		t.Errorf("it moved %d bytes for 150 branches and %d for 1,500", small, large)
	}
}

func TestTheSuperstepLimitFailsTheRun(t *testing.T) {
	g, s, now := parse(t, loopFlow), &step.State{}, time.Unix(0, 0)
	var in step.Input = step.Start{Input: []byte(`{"n":1000000}`)}
	for s.Final == "" {
		plan, err := step.Step(g, s, in, now)
		if err != nil {
			t.Fatal(err)
		}
		for _, task := range plan.Tasks {
			in = step.Reports{{TaskID: task.TaskID, Result: []byte("null")}}
		}
	}
	if s.Final != flow.Failed || s.Superstep != 100_000 || !strings.Contains(s.Message, "100000 supersteps") {
		t.Errorf("ended as %s after %d supersteps: %s", s.Final, s.Superstep, s.Message)
	}
}

func TestSizeLimits(t *testing.T) {
	const copies = `
name: copies
start: copy
nodes:
  copy: {type: action, action: echo, set: {copy: "${big}"}, next: copy}`
	run := start(t, parse(t, copies), fmt.Sprintf(`{"big":%q}`, strings.Repeat("x", 3<<20))).finish()
	if len(run.Incidents) != 1 || run.Incidents[0].Kind != flow.FailureLimit || run.Vars["copy"] != nil {
		t.Errorf("6 MiB of variables: %s, %v", run.Status, run.Incidents)
	}
	run = start(t, parse(t, copies), fmt.Sprintf(`{"big":%q}`, strings.Repeat("x", 1<<20))).finish()
	if run.Status != flow.Failed || !strings.Contains(run.Message, "64 MiB") {
		t.Errorf("a history with no end: %s, %s", run.Status, run.Message)
	}
	run = start(t, parse(t, fmt.Sprintf(eachFlow, "")), `{"n":10001}`).finish()
	if len(run.Incidents) != 1 || !strings.Contains(run.Incidents[0].Message, "10000 branches") {
		t.Errorf("10,001 branches: %s, %v", run.Status, run.Incidents)
	}
}

func TestReportsAreAppliedInBranchOrder(t *testing.T) {
	d := start(t, parse(t, fmt.Sprintf(eachFlow, "")), `{"n":3}`)
	if plan := d.report(1); len(plan.Tasks) != 3 || plan.Tasks[0].Alone || d.open().Members != 3 {
		t.Fatalf("the superstep should wait for three tasks: %+v", plan.Tasks)
	}
	d.tasks[0], d.tasks[2] = d.tasks[2], d.tasks[0]
	var order []int
	for _, e := range d.report(3).Events {
		if e.Type == flow.NodeCompleted {
			order = append(order, e.Branch)
		}
	}
	if fmt.Sprint(order) != "[1 2 3]" {
		t.Errorf("applied in the order %v", order)
	}
}

func TestATimerThatIsRunEarlyGoesBackToSleep(t *testing.T) {
	d := start(t, parse(t, "{name: nap, start: nap, nodes: {nap: {type: timer, after: 2h}}}"), "{}")
	first := d.tasks[0]
	d.now = first.Due.Add(-time.Millisecond)
	again := d.must(step.Reports{{TaskID: first.TaskID}}).Tasks
	if len(again) != 1 || !again[0].Due.Equal(first.Due) || again[0].Dispatch == first.Dispatch || d.run().Status != flow.Waiting {
		t.Fatalf("first %+v, then %+v", first, again)
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	d := start(t, parse(t, `
name: retries
start: call
nodes:
  call: {type: action, action: x, with: {failures: 9}, retry: {attempts: 5, backoff: 1s, max_backoff: 5s}}`), "{}")
	key := d.tasks[0].Call.Key
	for i, least := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 5 * time.Second} {
		next := d.report(1).Tasks[0]
		if delay := next.Due.Sub(d.now); delay < least || delay > least*11/10 || next.Call.Key != key || next.Call.Attempt != i+2 {
			t.Errorf("retry %d after %v: %+v", i+1, delay, next.Call)
		}
	}
	if run := d.finish(); run.Status != flow.Blocked {
		t.Errorf("after five failures the run is %s", run.Status)
	}
}

func TestAnUnknownOutcomeIsNotRoutedAsAFailure(t *testing.T) {
	d := start(t, parse(t, `
name: once
start: pay
nodes:
  pay: {type: action, action: x, retry: {attempts: 1}, on_error: unpaid}
  unpaid: {type: end, status: failed}`), "{}")
	plan := d.must(step.Reports{step.Abandoned(d.tasks[0].TaskID, "pay")})
	if run := d.run(); len(plan.Tasks) > 0 || len(run.Incidents) != 1 || run.Incidents[0].Kind != flow.FailureUnknown {
		t.Errorf("tasks %v, run %+v", plan.Tasks, run)
	}
}

func TestAFailedFetchIsAnErrorAndNotAMissingVariable(t *testing.T) {
	d := start(t, parse(t, loopFlow), `{"n":5}`)
	broken := errors.New("no Redis")
	s, _ := step.Open(string(d.records[step.HeadField]), map[string][]byte{"p0": d.records["p0"]},
		func([]string) ([][]byte, error) { return nil, broken })
	if _, err := step.Step(d.graph, s, step.Reports{d.do(d.tasks[0])}, d.now); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestOneCommitAndOneRunHoldBoundedBytes(t *testing.T) {
	const wide = `
name: wide
start: split
nodes:
  split: {type: parallel, each: "${lists.range(300)}", as: i, branch: work, merge: join}
  work: {%s, with: {all: "${big}"}}
  join: {type: merge}`
	input := fmt.Sprintf(`{"big":%q}`, strings.Repeat("x", 1<<20))

	d := start(t, parse(t, fmt.Sprintf(wide, "type: approval, assignees: ['user:a']")), input)
	d.report(1)
	if plan := d.report(300); len(plan.Events) > 20 || len(plan.Mail) < 280 {
		t.Errorf("one step asked for %d approvals of 1 MiB, and left %d", len(plan.Events), len(plan.Mail))
	}
	if run := d.finish(); run.Status != flow.Failed || d.open().HistoryBytes > 80<<20 {
		t.Errorf("the run is %s, with %d bytes of history", run.Status, d.open().HistoryBytes)
	}

	d = start(t, parse(t, fmt.Sprintf(wide, "type: action, action: echo")), input)
	for d.report(1); d.open().HasWork(); {
		d.report(0)
	}
	if len(d.tasks) != 64 {
		t.Errorf("%d calls of 1 MiB are queued", len(d.tasks))
	}
	for d.open().Final == "" {
		reports := step.Reports{}
		for _, task := range d.tasks {
			reports = append(reports, step.Report{TaskID: task.TaskID, Result: []byte("1")})
		}
		d.tasks = nil
		d.must(reports)
	}
	if run := d.run(); run.Status != flow.Completed {
		t.Errorf("the run is %s", run.Status)
	}
}

func TestOnErrorKnowsWhetherTheCallMayHaveHadItsEffect(t *testing.T) {
	g := parse(t, `
name: doubt
start: pay
nodes:
  pay: {type: action, action: x, on_error: [{to: unpaid, set: {doubt: "${error.uncertain}"}}]}
  unpaid: {type: end, output: "${doubt}"}`)
	for first, want := range map[flow.FailureKind]string{flow.FailureTimeout: "true", flow.FailureUnknown: "true", flow.FailureHTTP: "false"} {
		d := start(t, g, "{}")
		d.must(step.Reports{{TaskID: d.tasks[0].TaskID, Failure: &flow.Failure{Kind: first}}})
		d.must(step.Reports{{TaskID: d.tasks[1].TaskID, Failure: &flow.Failure{Kind: flow.FailureHTTP, Status: 409}, Permanent: true}})
		if d.tasks = d.tasks[2:]; string(d.finish().Output) != want {
			t.Errorf("after a failure of kind %s, uncertain is %s", first, d.run().Output)
		}
	}
	d := start(t, g, "{}")
	d.must(step.Reports{{TaskID: d.tasks[0].TaskID, Failure: &flow.Failure{Kind: flow.FailureResult}, Permanent: true}})
	if run := d.run(); run.Status != flow.Blocked {
		t.Errorf("a call that succeeded was routed as failed: %+v", run)
	}
}
