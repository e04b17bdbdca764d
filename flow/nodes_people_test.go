package flow_test

import (
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

func peopleFlow() *flow.Builder {
	return flow.New("people").
		Calendar("office", flow.Calendar{Timezone: "Asia/Tokyo", Days: []string{"mon"}, Hours: []string{"08:00-12:00"}, Holidays: []string{"2027-12-25"}}).
		OnEnd(flow.OnEnd{Channel: "erp", To: []string{"${owners}"}, With: "${run.id}"}).
		Node("ask", flow.Approval{
			Assignees: []string{"group:a", "group:a"}, Quorum: 2, Form: `{"required": ["code"]}`,
			Channel: "mail", CC: []string{"user:c"}, Calendar: "office", Remind: flow.Remind{Every: time.Hour},
			Escalate: []flow.Escalation{{After: time.Hour, Assignees: []string{"user:d"}}, {AfterExpr: "1d", Assignees: []string{"user:e"}}},
			OnReturn: flow.To("tell"), Next: flow.To("all"),
		}).
		Node("all", flow.Approval{Assignees: []string{"user:a"}, Rule: "all"}).
		Node("tell", flow.Notify{Channel: "mail", To: []string{"a", "b"}, With: 1, Queue: "q", Next: flow.To("nap")}).
		Node("nap", flow.Timer{AfterExpr: "1d", Calendar: "office", Next: flow.To("wait")}).
		Node("wait", flow.Signal{Calendar: "office", Deadline: flow.Deadline{After: time.Hour, To: flow.To("ask")}})
}

func TestBuilderWritesApprovalsAndNotifications(t *testing.T) {
	requireSameDefinition(t, peopleFlow(), []byte(`
name: people
calendars: {office: {timezone: Asia/Tokyo, days: [mon], hours: ["08:00-12:00"], holidays: [2027-12-25]}}
on_end: {channel: erp, to: "${owners}", with: "${run.id}"}
start: ask
nodes:
  ask: {type: approval, assignees: [group:a, group:a], rule: {quorum: 2}, form: {required: [code]},
    channel: mail, cc: [user:c], calendar: office, remind: {every: 1h}, on_return: tell, next: all,
    escalate: [{after: 1h, assignees: [user:d]}, {after: 1d, assignees: [user:e]}]}
  all: {type: approval, assignees: [user:a], rule: all}
  tell: {type: notify, channel: mail, to: [a, b], with: 1, queue: q, next: nap}
  nap: {type: timer, after: 1d, calendar: office, next: wait}
  wait: {type: signal, calendar: office, deadline: {after: 1h, to: ask}}
`))
}

func TestApprovalsAndNotificationsReachTheGraph(t *testing.T) {
	g := graph.Of(peopleFlow().MustBuild())
	ask, tell := g.Node("ask").Approval, g.Node("tell")
	for what, holds := range map[string]bool{
		"rule":      ask.Rule == "quorum" && ask.Quorum == 2 && g.Node("all").Approval.Rule == "all",
		"form":      string(ask.FormJSON) == `{"required":["code"]}` && ask.Form.Check([]byte(`{}`)) != nil,
		"on_return": ask.OnReturn[0].To == tell,
		"telling":   ask.Channel == "mail" && ask.CC != nil && ask.RemindEvery != nil && len(ask.Escalate) == 2,
		"calendar":  g.Node("ask").Calendar != nil && g.Node("wait").Calendar == g.Node("ask").Calendar,
		"notify":    tell.Notify.Channel == "mail" && tell.Notify.To != nil && tell.Notify.With != nil && tell.With == nil,
		"on_end":    g.OnEnd.Channel == "erp" && g.OnEnd.To != nil && g.OnEnd.With != nil,
		"call": *tell.Call == graph.CallSpec{
			Action: flow.NotifyAction, Queue: "q", Timeout: 2 * time.Minute,
			Retry: graph.Retry{Attempts: 20, Backoff: time.Second, MaxBackoff: 5 * time.Minute},
		},
	} {
		if !holds {
			t.Errorf("%s was not compiled as written", what)
		}
	}
}
