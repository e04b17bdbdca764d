package flowtest_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/flow/inproc"
)

var ann, bob, fay = flowtest.As("ann"), flowtest.As("bob"), flowtest.As("fay", "finance")

func to(d flow.Decision, whom string) flow.Decision {
	d.To = whom
	return d
}

// asking starts a run whose node `ask` has these fields.
func asking(t *testing.T, fields string, options ...flowtest.Option) *flowtest.Run {
	return flowtest.Start(t, parse(fmt.Sprintf(`
name: asking
calendars:
  office: {timezone: Europe/Berlin, hours: "09:00-17:00", holidays: [2030-04-01]}
on_end: {channel: mail}
start: [{when: amount > 100, to: ask}, {to: done}]
nodes:
  ask: {type: approval, channel: mail, next: done, %s}
  done: {type: end}
`, fields)), Order{Amount: 900}, append(options, flowtest.Starter("sam"))...)
}

func TestASeatChangesHands(t *testing.T) {
	run := asking(t, `assignees: ["group:finance"], rule: all`)
	run.Decide("ask", flow.Claim, fay)
	run.RequireInbox(flowtest.As("finn", "finance"))
	run.Decide("ask", flow.Release, fay)
	run.RequireInbox(flowtest.As("finn", "finance"), "ask")
	run.RequireInbox(flowtest.As("sam", "finance"))
	run.Decide("ask", flow.Transfer, to(fay, "ann"))
	run.Decide("ask", flow.Delegate, to(ann, "bob"))
	run.Approve("ask", bob)
	run.Decide("ask", flow.Add, to(ann, "cy"))
	run.RequireAssignees("ask", "user:ann", "user:cy")
	run.Decide("ask", flow.Remove, to(ann, "cy"))
	run.Approve("ask", ann)
	run.RequireStatus(flow.Completed)
	run.RequireNotified(flow.NotifyRequested, "group:finance", "group:finance", "user:ann", "user:bob", "user:ann", "user:cy")
}

func TestAReturnIsAnsweredOrWithdrawn(t *testing.T) {
	run := asking(t, `assignees: ["user:ann"]`)
	run.Decide("ask", flow.Return, ann)
	run.RequireNotified(flow.NotifyReturned, "user:sam")
	if requests := run.Handle().Requests(); len(requests) != 1 || requests[0].Kind != flow.WaitResubmit {
		t.Errorf("requests: %+v", requests)
	}
	run.Resubmit(Order{Amount: 800})
	run.RequireVar("amount", 800)
	run.Withdraw()
	run.RequireStatus(flow.Cancelled)
}

func TestAChildIsResubmittedOnlyAsItIs(t *testing.T) {
	parent := parse(`{name: parent, start: buy, nodes: {buy: {type: workflow, workflow: purchase, with: {amount: 9000}}}}`)
	run := flowtest.Start(t, parent, nil, flowtest.Children(purchase), paid)
	run.Decide("manager", flow.Return, flowtest.As("ann", "managers"))
	child := run.Child("buy")
	cheaper := inproc.Resubmitting{Actor: flow.Actor{Admin: true}, Input: Order{Amount: 1}}
	if err := child.Handle().Resubmit(t.Context(), cheaper); !errors.Is(err, flow.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	child.Resubmit(nil)
	child.RequireWaiting("manager")
}

func TestAProxyLastsForItsWindow(t *testing.T) {
	run := asking(t, `assignees: ["user:ann", "user:cy"], rule: all`)
	run.Proxy("ann", "bob", time.Hour)
	run.Advance(time.Hour - time.Millisecond)
	run.RequireInbox(bob, "ask")
	run.Advance(time.Millisecond)
	run.RequireInbox(bob)
	run.Proxy("ann", "bob", time.Hour)
	run.Approve("ask", bob)
	if vote := run.Approval("ask").Votes[0]; vote.Actor != "bob" || vote.For != "ann" {
		t.Errorf("the vote is %+v", vote)
	}
}

func TestHandOverAndBatch(t *testing.T) {
	run := flowtest.Start(t, parse(`
name: three
start: all
nodes:
  all: {type: parallel, branches: [a, b, c], merge: join}
  a: {type: approval, assignees: ["user:ann"]}
  b: {type: approval, assignees: ["user:ann"]}
  c: {type: approval, assignees: ["user:cy"]}
  join: {type: merge}
`), nil)
	run.DecideAll(flow.Handover, flow.Decision{Actor: ann.Actor, For: "ann", To: "bob"})
	run.RequireInbox(ann)
	run.RequireInbox(bob, "a", "b")
	got := run.DecideAll(flow.Approve, bob)
	if len(got) != 3 || got[0].Err != nil || got[1].Err != nil || got[2].Node != "c" || !errors.Is(got[2].Err, flow.ErrForbidden) {
		t.Errorf("outcomes: %+v", got)
	}
	run.RequireWaiting("c")
}

func TestRemindersGoToWhoeverIsLeft(t *testing.T) {
	run := asking(t, `assignees: ["user:ann", "user:bob"], rule: all, remind: {every: 1d}`)
	run.Advance(24*time.Hour - time.Millisecond)
	run.RequireNotified(flow.NotifyReminder)
	run.Advance(time.Millisecond)
	run.Approve("ask", ann)
	run.Advance(48 * time.Hour)
	run.Approve("ask", bob)
	run.Advance(48 * time.Hour)
	run.RequireNotified(flow.NotifyReminder, "user:ann", "user:bob", "user:bob", "user:bob")
}

func TestTheLadderAddsPeopleUntilTheDeadline(t *testing.T) {
	run := asking(t, `assignees: ["user:ann"], deadline: {after: 5h, to: [{to: done, set: {by: system}}]},
    escalate: [{after: 1h, assignees: ["user:bob"]}, {after: 3h, assignees: ["group:finance"]}]`)
	run.RequireInbox(bob)
	run.Advance(time.Hour)
	run.RequireAssignees("ask", "user:ann", "user:bob")
	run.Advance(2 * time.Hour)
	run.RequireInbox(fay, "ask")
	run.RequireNotified(flow.NotifyEscalated, "user:bob", "group:finance")
	late := run.Approval("ask").ID
	run.Advance(2 * time.Hour)
	run.RequireVar("by", "system")
	run.RequireNotified(flow.NotifyExpired, "user:sam")
	if err := run.Handle().Approve(t.Context(), late, ann); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("a late vote got %v", err)
	}
}

func TestBusinessHoursSkipAWeekendAHolidayAndAClockChange(t *testing.T) {
	friday := time.Date(2030, time.March, 29, 15, 0, 0, 0, time.UTC) // 16:00 in Berlin
	tuesday := time.Date(2030, time.April, 2, 8, 0, 0, 0, time.UTC)  // 10:00, in summer time
	run := asking(t, `assignees: ["user:ann"], calendar: office, remind: {every: 2h}, deadline: {after: 1d, to: done}`, flowtest.At(friday))
	run.Advance(tuesday.Sub(friday) - time.Millisecond)
	run.RequireNotified(flow.NotifyReminder)
	run.Advance(time.Millisecond)
	run.RequireNotified(flow.NotifyReminder, "user:ann")
	run.Advance(6*time.Hour - time.Millisecond)
	run.RequireWaiting("ask")
	run.Advance(time.Millisecond)
	run.RequireStatus(flow.Completed)
}

func TestNotificationsAreRetriedAfterTheEnd(t *testing.T) {
	run := asking(t, `assignees: ["user:ann"]`, flowtest.Action(flow.NotifyAction).Fails(errors.New("down")))
	run.Approve("ask", ann)
	if calls := run.Calls(flowtest.Action(flow.NotifyAction)); len(calls) != 2 {
		t.Fatalf("want a first attempt at each, got %+v", calls)
	}
	run.Advance(2 * time.Hour)
	run.RequireStatus(flow.Completed)
	if flags, sent := run.State().Flags, run.Notifications(); len(flags) != 2 || len(sent) != 2 || sent[1].Type != flow.NotifyEnded {
		t.Errorf("flags %+v of %+v", flags, sent)
	}
}
