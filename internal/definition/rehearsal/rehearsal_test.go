package rehearsal_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/definition/rehearsal"
)

const everything = `name: everything
start: score
nodes:
  score: {type: action, action: echo, with: {risk: "${risk}"}, next: [{when: result.risk > 5, to: board}, {to: split}]}
  board:
    type: approval
    assignees: ["group:board", "group:board", "user:cleo"]
    rule: sequential
    form: {type: object, required: [centre], properties: {centre: {enum: [sales, legal]}}}
    set: {centre: "${result.data.centre}"}
    remind: {every: 1d}
    channel: mail
    deadline: {after: 7d, to: late}
    on_reject: refused
    next: split
  split: {type: parallel, branches: [pay, rest], merge: join}
  pay:
    type: action
    action: http
    with: {endpoint: bank, path: /pay}
    set: {payment: "${result.body.id}", ok: "${result.status == 200 && result.body.lines.size() > 0}"}
    compensate: {action: refund}
  rest: {type: timer, after: 30d}
  join: {type: merge, next: arrive}
  arrive: {type: signal, signal: parcel, deadline: {after: 1h, to: late}, next: child}
  child: {type: workflow, workflow: invoice, set: {invoice: "${result.number}"}, on_error: refused}
  refused: {type: end, status: rejected}
  late: {type: end, status: failed}
`

func play(ctx context.Context, t *testing.T, source, scenario string) (rehearsal.Rehearsal, error) {
	var s rehearsal.Scenario
	w, err := flow.Parse([]byte(source))
	if err := errors.Join(err, json.Unmarshal([]byte(scenario), &s)); err != nil {
		t.Fatal(err)
	}
	return rehearsal.Play(ctx, graph.Of(w), s)
}

func TestRoutes(t *testing.T) {
	for _, c := range []struct {
		scenario, route string
		status          flow.Status
		shows           string
	}{
		{`{"input": {"risk": 1}}`, "score>split split pay>join rest>join join>arrive arrive>child child", flow.Completed, `"ok":true,"payment":"(pay.body.id)"`},
		{`{"input": {"risk": 9}, "results": {"child": {"number": 17}}}`, "score>board board>split split", flow.Completed, `"centre":"sales","invoice":17`},
		{`{"input": {"risk": 9}, "outcomes": {"board": "reject"}}`, "score>board board>refused refused", flow.Rejected, ""},
		{`{"input": {"risk": 9}, "outcomes": {"board": "deadline"}}`, "score>board board>late late", flow.Failed, "approval.reminded"},
		{`{"input": {"risk": 1}, "outcomes": {"arrive": "deadline"}}`, "arrive>late late", flow.Failed, "compensation.completed"},
		{`{"input": {"risk": 1}, "outcomes": {"child": "fail"}}`, "child>refused refused", flow.Rejected, ""},
		{`{"input": {"risk": 1}, "outcomes": {"pay": "fail"}}`, "split pay rest", flow.Blocked, "an incident at pay"},
		{`{"input": {"risk": 9}, "results": {"board": {"centre": "none"}}}`, "score>board board", flow.Waiting, `"stopped":"node \"board\": invalid data`},
		{`{}`, "", flow.Blocked, "an incident at score"},
	} {
		r, err := play(t.Context(), t, everything, c.scenario)
		var route []string
		for _, visit := range r.Route {
			route = append(route, strings.TrimSuffix(visit.Node+">"+visit.To, ">"))
		}
		whole, _ := json.Marshal(r)
		if err != nil || r.Run.Status != c.status || !strings.Contains(strings.Join(route, " "), c.route) || !strings.Contains(string(whole), c.shows) {
			t.Errorf("%s: %v: it is %s by %q, with %s and %q", c.scenario, err, r.Run.Status, route, r.Run.Output, r.Stopped)
		}
	}
}

func TestScenarioMustFit(t *testing.T) {
	for _, scenario := range []string{
		`{"results": {"pya": 1}}`, `{"outcomes": {"pya": "fail"}}`, `{"outcomes": {"pay": "reject"}}`, `{"outcomes": {"board": "maybe"}}`, `{"input": []}`,
	} {
		if _, err := play(t.Context(), t, everything, scenario); !errors.Is(err, flow.ErrInvalid) {
			t.Errorf("%s: got %v", scenario, err)
		}
	}
}

func TestEndlessLoopIsCutShort(t *testing.T) {
	const loop = `{name: loop, start: a, nodes: {a: {type: timer, after: 1h, next: [{when: "true", to: a}, {to: b}]}, b: {type: end}}}`
	if r, err := play(t.Context(), t, loop, `{}`); err != nil || !strings.Contains(r.Stopped, "a trial is limited") || len(r.Events) > 10_010 {
		t.Errorf("%v: %d events, and %q", err, len(r.Events), r.Stopped)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := play(ended, t, loop, `{}`); err != nil || len(r.Route) != 1 {
		t.Errorf("%v: with no time left, %d nodes started", err, len(r.Route))
	}
}
