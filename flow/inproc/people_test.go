package inproc_test

import (
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

func TestAMailAddressNamesOnePersonInAnyLetterCase(t *testing.T) {
	w := bind(t, with(), `{name: w, start: ask, nodes: {ask: {type: approval, assignees: ["user:Ann@example.com"]}}}`)
	run := must(inproc.Default.Run(t.Context(), w, nil, inproc.WithStarter("Sam@example.com")))
	if starter := run.State().Starter; starter != "sam@example.com" {
		t.Errorf("started by %q", starter)
	}
	bob := flow.Actor{Name: "BOB@example.com"}
	check(run.SetProxy(flow.Proxy{Person: "ANN@example.com", To: "Bob@example.com", Until: time.Now().Add(time.Hour)}))
	asProxy := len(run.Inbox(bob))
	check(run.SetProxy(flow.Proxy{Person: "ANN@example.com"}))
	if afterwards := len(run.Inbox(bob)); asProxy != 1 || afterwards != 0 {
		t.Errorf("the proxy's inbox held %d, and then %d", asProxy, afterwards)
	}
	check(run.Approve(t.Context(), run.Requests()[0].ID, flow.Decision{Actor: flow.Actor{Name: "ANN@example.com"}}))
	requireStatus(t, run, flow.Completed)
}
