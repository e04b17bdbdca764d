package flow_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

func requireSameDefinition(t *testing.T, builder *flow.Builder, source []byte) {
	t.Helper()
	built, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := flow.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	if graph.Of(built).Digest != graph.Of(parsed).Digest {
		t.Errorf("digests differ:\nbuilt  %s\nparsed %s", built.Definition(), parsed.Definition())
	}
}

func TestBuilderMakesThePurchase(t *testing.T) {
	source, err := os.ReadFile("testdata/purchase.yaml")
	if err != nil {
		t.Fatal(err)
	}
	requireSameDefinition(t, flow.New("purchase").
		Input(`{"type": "object", "required": ["amount"], "properties": {"amount": {"type": "number"}}}`).
		Stages("pending_approval", "paid", "refused").
		Node("check_amount", flow.Condition{Next: flow.If("amount > 5000", "manager", "auto_approve")}).
		Node("auto_approve", flow.Action{Action: "echo", Set: flow.Values{"approved_by": "system"}, Next: flow.To("pay")}).
		Node("manager", flow.Approval{
			Stage: "pending_approval", Assignees: []string{"group:managers"},
			Set: flow.Values{"approved_by": "${result.actor}"}, Next: flow.To("pay"), OnReject: flow.To("refused"),
		}).
		Node("pay", flow.Action{
			Action: "http",
			With:   flow.Values{"endpoint": "finance", "method": "POST", "path": "/payments", "body": flow.Values{"amount": "${amount}"}},
			Set:    flow.Values{"payment_id": "${result.body.id}"}, Next: flow.To("done"),
		}).
		Node("done", flow.End{Stage: "paid"}).
		Node("refused", flow.End{Stage: "refused", Status: flow.Rejected}), source)
}

func TestBuilderWritesEveryField(t *testing.T) {
	requireSameDefinition(t, flow.New("all").Description("everything").
		Start(flow.Route{{When: "go", To: "fan", Set: flow.Values{"n": 0}}, flow.Otherwise("end")}).
		Node("end", flow.End{Description: "over", Status: flow.Failed, Output: false, Message: "a < b"}).
		Node("fan", flow.Parallel{Merge: "join", Limit: 2, Branches: append(flow.Branches("call", "ask"), flow.When("n > 1", "nap"))}).
		Node("call", flow.Action{
			Action: "a", With: []int{1}, Queue: "q", Breaker: "b", Timeout: 1500 * time.Millisecond, OnError: flow.To("end"),
			Retry: flow.Retry{Attempts: 2, Backoff: 10 * time.Minute, MaxBackoff: 20 * time.Hour},
		}).
		Node("ask", flow.Approval{Assignees: []string{"${who}"}, Title: "t", With: 0, AllowSelf: true}).
		Node("nap", flow.Timer{After: 90 * time.Minute, Next: flow.To("nap2")}).
		Node("nap2", flow.Timer{AfterExpr: "${n}d", Next: flow.To("nap3")}).
		Node("nap3", flow.Timer{Until: time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC), Next: flow.To("nap4")}).
		Node("nap4", flow.Timer{UntilExpr: "${due}"}).
		Node("join", flow.Merge{Wait: 2, Collect: flow.Values{"all": "${n}"}, Next: flow.To("each")}).
		Node("each", flow.Parallel{Merge: "join2", Each: "${all}", As: "item", Branch: "test"}).
		Node("test", flow.IfFunc("risky", "${item}", "end", "join2")).
		Node("join2", flow.Merge{}), []byte(`
name: all
description: everything
start: [{when: go, to: fan, set: {n: 0}}, {to: end}]
nodes:
  end: {type: end, description: over, status: failed, output: false, message: a < b}
  fan: {type: parallel, merge: join, limit: 2, branches: [call, ask, {when: n > 1, to: nap}]}
  call: {type: action, action: a, with: [1], queue: q, breaker: b, timeout: 1.5s, on_error: end,
    retry: {attempts: 2, backoff: 10m, max_backoff: 20h}}
  ask: {type: approval, assignees: ["${who}"], title: t, with: 0, allow_self: true}
  nap: {type: timer, after: 1h30m, next: nap2}
  nap2: {type: timer, after: "${n}d", next: nap3}
  nap3: {type: timer, until: "2030-01-31T09:00:00Z", next: nap4}
  nap4: {type: timer, until: "${due}"}
  join: {type: merge, wait: 2, collect: {all: "${n}"}, next: each}
  each: {type: parallel, merge: join2, each: "${all}", as: item, branch: test}
  test: {type: condition, func: risky, with: "${item}", next: [{when: result, to: end}, {to: join2}]}
  join2: {type: merge}
`))
}

func TestBuilderWritesWaitsAndSchedules(t *testing.T) {
	requireSameDefinition(t, flow.New("waits").
		Schedule(flow.Schedule{Cron: "@daily", Timezone: "Europe/Berlin", Input: flow.Values{"days": 2}, SkipOverlap: true}).
		Node("ask", flow.Approval{Assignees: []string{"user:x"}, Next: flow.To("paid"), Deadline: flow.Deadline{After: time.Hour, To: flow.To("ship")}}).
		Node("paid", flow.Signal{Signal: "payment", Next: flow.To("ship"), Deadline: flow.Deadline{AfterExpr: "${days}d", To: flow.To("ask")}}).
		Node("ship", flow.Child{Workflow: "shipping", With: flow.Values{"n": 1}, Set: flow.Values{"parcel": "${result}"}, OnError: flow.To("fixed")}).
		Node("fixed", flow.Signal{}), []byte(`
name: waits
schedule: {cron: "@daily", timezone: Europe/Berlin, input: {days: 2}, overlap: skip}
start: ask
nodes:
  ask: {type: approval, assignees: ["user:x"], next: paid, deadline: {after: 1h, to: ship}}
  paid: {type: signal, signal: payment, next: ship, deadline: {after: "${days}d", to: ask}}
  ship: {type: workflow, workflow: shipping, with: {n: 1}, set: {parcel: "${result}"}, on_error: fixed}
  fixed: {type: signal}
`))
}

func TestBuilderProblems(t *testing.T) {
	for want, builder := range map[string]*flow.Builder{
		`node "a": added twice`:                  flow.New("w").Node("a", flow.End{}).Node("a", flow.End{}),
		`node "a": is nil`:                       flow.New("w").Node("a", nil),
		`node "a": json: unsupported type`:       flow.New("w").Node("a", flow.End{Output: func() {}}),
		`node "a": after: duration "-1s" is`:     flow.New("w").Node("a", flow.Timer{After: -time.Second}),
		`node "a": missing field "action"`:       flow.New("w").Node("a", flow.Action{}),
		`schedule: missing field "cron"`:         flow.New("w").Schedule(flow.Schedule{}).Node("a", flow.End{}),
		`node "a": deadline: missing field "to"`: flow.New("w").Node("a", flow.Signal{Deadline: flow.Deadline{After: time.Hour}}),
		`calendars: "c" is added twice`:          flow.New("w").Calendar("c", flow.Calendar{}).Calendar("c", flow.Calendar{}),
		`input: `:                                flow.New("w").Input("{").Node("a", flow.End{}),
		`nodes: a workflow has from 1`:           flow.New("w"),
	} {
		if _, err := builder.Build(); !errors.Is(err, flow.ErrInvalid) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParseFileErrors(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.yaml")
	if _, err := flow.ParseFile(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("missing file: got %v", err)
	}
	for source, want := range map[string]error{"name: w": flow.ErrInvalid, strings.Repeat("#", 2<<20): flow.ErrTooLarge} {
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := flow.ParseFile(path); !errors.Is(err, want) || !strings.HasPrefix(err.Error(), path+":") {
			t.Errorf("got %v, want %v with the path", err, want)
		}
	}
}
