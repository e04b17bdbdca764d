package step_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

const (
	paysThenFails = `
  a: {type: action, action: pay, with: {n: "${n}"}, compensate: {action: refund, with: {n: "${n}"}}, next: b}
  b: {type: condition, set: {x: "${typo}"}, next: z}
  z: {type: end}`
	holdsAResult = `
  a: {type: action, action: pay, with: {id: 7}, set: {x: "${result.typo}"}, next: z}
  z: {type: end}`
	holdsNull = `
  a: {type: action, action: pay, next: [{when: typo, to: z}]}
  z: {type: end}`
	failsInABlock = `
  a: {type: parallel, branches: [ask, bad, quick], merge: join}
  ask: {type: approval, assignees: ["user:ann"], deadline: {after: 1h, to: join}}
  bad: {type: action, action: echo, set: {x: "${typo}"}}
  quick: {type: action, action: pay}
  join: {type: merge, collect: {ns: "${n}"}, next: z}
  z: {type: end}`
	failsAfterABlock = `
  a: {type: parallel, each: "${[1, 2]}", as: item, branch: pay, merge: join}
  pay: {type: action, action: pay}
  join: {type: merge, next: b}
  b: {type: condition, set: {x: "${typo}"}, next: z}
  z: {type: end}`
	failsInALoop = `
  a: {type: action, action: pay, next: b}
  b: {type: condition, set: {x: "${typo}"}, next: c}
  c: {type: condition, next: [{when: n > 5, to: a}, {to: z}]}
  z: {type: end}`
	failsOnRejection = `
  a: {type: approval, assignees: ["user:ann"], on_reject: [{when: typo, to: z}], next: z}
  z: {type: end}`
)

func definition(nodes string) string { return "name: w\nstart: a\nnodes:" + nodes }

// block runs until only an incident and timers are left.
func block(t *testing.T, nodes string) *driver {
	d := start(t, parse(t, definition(nodes)), `{"n": 1}`)
	for {
		for len(d.tasks) > 0 && d.tasks[0].Due.IsZero() {
			d.report(1)
		}
		run := d.run()
		if run.Status == flow.Blocked {
			return d
		}
		_, seq, _ := step.SplitApprovalID(run.WaitingOn[0].ID)
		d.must(step.Decide{Approval: seq, Verdict: flow.Reject, Who: step.Who{Actor: flow.Actor{Name: "ann"}}})
	}
}

// mended makes replacements in a definition, and then mends its typo.
func mended(nodes string, replacements ...string) string {
	source := strings.NewReplacer(replacements...).Replace(definition(nodes))
	return strings.NewReplacer("result.typo", "result.id", "when: typo", "when: n > 0", "typo", "n").Replace(source)
}

func TestRetryOnACompatibleVersionMakesNoCallAgain(t *testing.T) {
	for name, c := range map[string][2]string{
		"after a call":       {paysThenFails, mended(paysThenFails, "  a:", "  first: {type: action, action: new, next: a}\n  a:", "start: a", "start: first")},
		"in the call's set":  {holdsAResult, mended(holdsAResult)},
		"after a null":       {holdsNull, mended(holdsNull)},
		"in a block":         {failsInABlock, mended(failsInABlock)},
		"after a block":      {failsAfterABlock, mended(failsAfterABlock)},
		"in a loop":          {failsInALoop, mended(failsInALoop)},
		"after a rejection":  {failsOnRejection, mended(failsOnRejection)},
		"without a done one": {failsAfterABlock, "name: w\nstart: b\nnodes: {b: {type: condition, next: z}, z: {type: end}}"},
	} {
		t.Run(name, func(t *testing.T) {
			d, next := block(t, c[0]), parse(t, c[1])
			before := len(d.events)
			d.must(step.Retry{Version: 2, Graph: next})
			d.graph = next
			d.requireReplay()
			if run := d.finish(); run.Status != flow.Completed || run.Version != 2 || d.open().Digest != step.ShortDigest(next) {
				t.Errorf("%+v", run)
			}
			for _, e := range d.events[before:] {
				if e.Type == flow.NodeStarted && next.Node(e.Node).Call != nil {
					t.Errorf("%s was called again", e.Node)
				}
			}
			d.requireReplay()
		})
	}
}

func TestRetryOnAnIncompatibleVersionIsRefused(t *testing.T) {
	for _, c := range []struct {
		want, nodes string
		changes     []string
	}{
		{`"b" is missing`, paysThenFails, []string{" b:", " c:", "next: b", "next: c"}},
		{`"b" has changed its type`, paysThenFails, []string{"type: condition", "type: action, action: echo"}},
		{`"a" has no compensate`, paysThenFails, []string{`compensate: {action: refund, with: {n: "${n}"}}, `, ""}},
		{`"a" compensates with "result"`, paysThenFails, []string{`refund, with: {n: "${n}"}`, `refund, with: {n: "${result.n}"}`}},
		{`"a" has been passed, and would be ahead`, paysThenFails, []string{"start: a", "start: b", "next: b", "next: z", "next: z", "next: a"}},
		{`"a" has been passed, and would be ahead`, holdsAResult, []string{"next: z", "next: [{when: n > 5, to: a}, {to: z}]"}},
		{`"a" has been passed, and would be ahead`, failsInALoop, []string{"start: a", "start: b", "next: b", "next: c", "next: c", "next: a", "to: a", "to: b"}},
		{`"pay" has been passed, and would be ahead`, failsAfterABlock, []string{"start: a", "start: b", "next: b", "next: z", "next: z", "next: a"}},
		{`"a" has been passed and is missing`, failsInALoop, []string{"start: a", "start: b", " a:", " charge:", "next: b", "next: c", "next: c", "next: charge", "to: a", "to: b"}},
		{`"a" has begun with "pay"`, holdsAResult, []string{"action: pay", "action: wire"}},
		{`"ask" has changed its assignees`, failsInABlock, []string{"user:ann", "user:bob"}},
		{`"ask" has lost the deadline`, failsInABlock, []string{", deadline: {after: 1h, to: join}", ""}},
		{`"join" has open branches, and has changed its wait`, failsInABlock, []string{"type: merge", "type: merge, wait: any"}},
		{`"join" collects "other"`, failsInABlock, []string{"ns:", "other:"}},
		{`"a" has open branches, and no longer has the same merge`, failsInABlock, []string{"join", "meet"}},
		{`"ask" has moved`, failsInABlock, []string{"ask, bad,", "bad,", "next: z", "next: ask", "to: join", "to: z"}},
		{`"a" was rejected, and has lost its on_reject`, failsOnRejection, []string{"on_reject: [{when: typo, to: z}], ", ""}},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := block(t, c.nodes).step(step.Retry{Version: 2, Graph: parse(t, mended(c.nodes, c.changes...))})
			if !errors.Is(err, flow.ErrConflict) || !strings.Contains(err.Error(), "node "+c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAPassedCallCannotMoveAheadUnderAnotherName(t *testing.T) {
	const nodes = `
  a: {type: action, action: pay, next: b}
  b: {type: condition, set: {x: "${typo}"}, next: c}
  c: {type: action, action: ship}`
	const stillBlocked = `b: {type: condition, set: {x: "${other}"}, next: z}, z: {type: end}`
	for _, versions := range [][]string{
		{"start: a, nodes: {a: {type: action, action: ship, next: b}, b: {type: condition, next: c}, c: {type: action, action: pay}}"},
		{"start: b, nodes: {b: {type: condition, next: c}, c: {type: action, action: pay}}"},
		{"start: a, nodes: {a: {type: action, action: reserve, next: b}, b: {type: condition, next: d}, d: {type: action, action: pay}}"},
		{`start: b, nodes: {b: {type: condition, set: {x: "${other}"}, next: z}, z: {type: end}}`, "start: b, nodes: {b: {type: condition, next: a}, a: {type: action, action: pay}}"},
		{"start: b, nodes: {" + stillBlocked + "}", "start: b, nodes: {b: {type: condition, next: d}, d: {type: action, action: pay}}"},
		{
			"start: d, nodes: {d: {type: action, action: pay, next: b}, " + stillBlocked + "}",
			"start: b, nodes: {b: {type: condition, next: d}, d: {type: action, action: pay}}",
		},
		{
			"start: a, nodes: {a: {type: action, action: reserve, next: b}, " + stillBlocked + "}",
			"start: b, nodes: {" + stillBlocked + "}",
			"start: b, nodes: {b: {type: condition, next: d}, d: {type: action, action: pay}}",
		},
	} {
		d := block(t, nodes)
		for i, version := range versions {
			next := parse(t, "{name: w, "+version+"}")
			_, err := d.step(step.Retry{Version: i + 2, Graph: next})
			if last := i == len(versions)-1; last != errors.Is(err, flow.ErrConflict) {
				t.Fatalf("%s gave %v", version, err)
			} else if !last {
				d.graph = next
				d.finish()
				d.requireReplay()
			}
		}
	}
}

func TestARunCanGoBackToAVersionWithACallThatItHasPassed(t *testing.T) {
	const nodes = `
  a: {type: action, action: pay, next: b}
  b: {type: condition, set: {x: "${typo}"}, next: c}
  c: {type: action, action: pay}`
	d := block(t, nodes)
	for i, source := range []string{`{name: w, start: b, nodes: {b: {type: condition, set: {x: "${other}"}, next: z}, z: {type: end}}}`, mended(nodes)} {
		next := parse(t, source)
		d.must(step.Retry{Version: i + 2, Graph: next})
		d.graph = next
		d.finish()
	}
	if run := d.run(); run.Status != flow.Completed {
		t.Errorf("%+v", run)
	}
}

func TestACallKeepsItsKeyOnAnotherVersion(t *testing.T) {
	const nodes = "\n  a: {type: action, action: pay, with: {failures: 1}, retry: {attempts: 1}}"
	d := start(t, parse(t, definition(nodes)), `{}`)
	key := d.tasks[0].Call.Key
	d.finish()
	plan := d.must(step.Retry{Version: 2, Graph: parse(t, mended(nodes, "failures: 1", "failures: 0"))})
	if call := plan.Tasks[0].Call; call.Key != key || string(call.With) != `{"failures":0}` {
		t.Errorf("%+v, want the key %s", call, key)
	}
}

func TestIncidentsThatStayOpenAreListedUnderTheNewVersion(t *testing.T) {
	nodes := strings.Replace(failsAfterABlock, "action: pay", `action: pay, with: "${typo}"`, 1)
	d := block(t, nodes)
	d.must(step.Retry{Incident: d.run().Incidents[0].ID, Version: 2, Graph: parse(t, mended(nodes))})
	var listed []string
	for l := range d.lists {
		if l.List == step.Incidents {
			listed = append(listed, l.ID)
		}
	}
	if len(listed) != 1 || !strings.HasPrefix(listed[0], "w 2 pay expression:") {
		t.Errorf("%q", listed)
	}
}

func TestARunSaysThatItWaitsForACancelledCall(t *testing.T) {
	d := start(t, parse(t, definition(paysThenFails)), `{"n": 1}`)
	d.must(step.Cancel{})
	if waits := d.run().WaitingOn; len(waits) != 1 || waits[0].Kind != flow.WaitCancelledCall || waits[0].Node != "a" || !waits[0].Since.Equal(d.now) {
		t.Errorf("%+v", waits)
	}
}
