package notify_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/mailtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/worker"
)

func TestMailShowsPeopleOnlyTheirPart(t *testing.T) {
	t.Parallel()
	f, server := stridetest.New(t), mailtest.Start(t)
	f.AddScheduler()
	f.AddWorker(worker.Config{Channels: map[string]worker.Channel{"mail": {URL: server.URL()}}})
	for _, name := range []string{"ann", "sam"} {
		_, _, err := f.CreateToken(f.Context(), flow.Token{Name: name, Role: flow.RoleApprover, Groups: []string{"staff"}, Email: name + "@example.com"})
		if err != nil {
			t.Fatal(err)
		}
	}
	f.Define(`{name: raise, start: look_up, on_end: {channel: mail}, nodes: {
	  look_up: {type: action, action: echo, set: {salary: X_SALARY}, next: ask},
	  ask: {type: approval, assignees: ["group:staff"], channel: mail, title: "${'X_TITLE'}", with: {a: X_WITH}, on_return: back, next: done},
	  back: {type: end, status: rejected, message: "has ${salary}"},
	  done: {type: end, output: {letter: X_OUTPUT}}}}`)
	for _, verdict := range []flow.Verdict{flow.Return, flow.Approve} {
		id := stridetest.Must(f.Start(f.Context(), "raise", nil, client.WithStarter("sam")))(t).ID
		d := flow.Decision{Actor: flow.Actor{Name: "ann", Groups: []string{"staff"}}, Comment: "X_COMMENT"}
		if err := f.Decide(f.Context(), f.Require(id, flow.Waiting).WaitingOn[0].ID, verdict, d); err != nil {
			t.Fatal(err)
		}
	}
	redistest.Eventually(t, "four requests, a return and two ends", func() bool { return len(server.Mails()) == 7 })
	read := map[string]string{}
	for _, m := range server.Mails() {
		read[m.To[0].Address] += m.Subject + m.Text + m.HTML
	}
	for mark, readers := range map[string]string{"X_SALARY": "", "X_TITLE": "ann", "X_WITH": "ann", "X_COMMENT": "sam", "X_OUTPUT": "sam"} {
		for _, name := range []string{"ann", "sam"} {
			if got := strings.Contains(read[name+"@example.com"], mark); got != (name == readers) {
				t.Errorf("%s in the mails to %s: %v", mark, name, got)
			}
		}
	}
}
