package client_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// office is a fleet whose one workflow asks the people in a run's input, in order.
type office struct {
	*stridetest.Fleet
	t *testing.T
}

func newOffice(t *testing.T) office {
	t.Parallel()
	o := office{stridetest.Running(t), t}
	o.Define(`{name: ask, start: ask, nodes: {ask: {type: approval, rule: sequential, assignees: "${people}", cc: ["group:audit"]}}}`)
	return o
}

// ask returns the approval's ID.
func (o office) ask(run, starter string, people ...string) string {
	started := stridetest.Must(o.Start(o.Context(), "ask", flow.Values{"people": people},
		client.WithID(run), client.WithStarter(starter), client.WithWait(time.Minute)))(o.t)
	return started.WaitingOn[0].ID
}

func person(name string, groups ...string) flow.Actor { return flow.Actor{Name: name, Groups: groups} }

func (o office) requireBox(who flow.Actor, box client.Box, want string) {
	o.t.Helper()
	runs := collect(o.t, func(paging client.Paging) (flow.Page[flow.ApprovalTask], error) {
		return o.Approvals(o.t.Context(), client.ApprovalFilter{Actor: who, Box: box, Paging: paging})
	}, func(a flow.ApprovalTask) string { return a.Run })
	if slices.Sort(runs); strings.Join(runs, " ") != want {
		o.t.Errorf("the %s box of %s holds %v, want %q", box, who.Name, runs, want)
	}
}

func (o office) requireError(err, want error) {
	o.t.Helper()
	if !errors.Is(err, want) {
		o.t.Fatalf("got %v, want %v", err, want)
	}
}

func (o office) away(who, to string, from, until time.Duration) error {
	_, err := o.SetProxy(o.t.Context(), flow.Proxy{Person: who, To: to, From: time.Now().Add(from), Until: time.Now().Add(until)})
	return err
}

func TestBoxesFollowAnApproval(t *testing.T) {
	o := newOffice(t)
	first := o.ask("1", "sam", "group:g", "user:bob")
	o.ask("2", "sue", "user:bob")
	o.requireBox(person("ann", "g"), client.Waiting, "1")
	o.requireBox(person("sam", "g"), client.Waiting, "")
	o.requireBox(person("bob", "g"), client.Waiting, "2")

	o.requireError(o.Decide(t.Context(), first, flow.Claim, flow.Decision{Actor: person("ann", "g")}), nil)
	o.requireBox(person("cy", "g"), client.Waiting, "")
	o.requireError(o.Approve(t.Context(), first, flow.Decision{Actor: person("ann")}), nil)
	o.requireBox(person("bob"), client.Waiting, "1 2")
	o.requireError(o.Reject(t.Context(), first, flow.Decision{Actor: person("bob")}), nil)
	o.requireBox(person("ann", "g"), client.Decided, "1")
	o.requireBox(person("bob"), client.Decided, "1")
	o.requireBox(person("al", "audit"), client.Copied, "1 2")

	if runs := stridetest.Must(o.Runs(t.Context(), client.RunFilter{Starter: "sam"}))(t).Items; len(runs) != 1 || runs[0].ID != "1" {
		t.Errorf("sam started %+v", runs)
	}
}

func TestAMailAddressIsOnePersonInAnyLetterCase(t *testing.T) {
	o, ctx := newOffice(t), t.Context()
	id := o.ask("1", "Sam@Example.com", "user:Ann@example.com", "user:BOB@example.com", "user:cy@example.com")
	o.requireBox(person("aNN@example.com"), client.Waiting, "1")
	o.requireError(o.Approve(ctx, id, flow.Decision{Actor: person("ann@example.com")}), nil)

	o.requireError(o.away("Bob@example.com", "Dee@example.com", -time.Hour, time.Hour), nil)
	o.requireError(o.Approve(ctx, id, flow.Decision{Actor: person("DEE@example.com")}), nil)
	o.requireError(o.ClearProxy(ctx, "user:bob@EXAMPLE.com"), nil)
	_, err := o.Proxy(ctx, "bob@example.com")
	o.requireError(err, flow.ErrNotFound)

	if runs := stridetest.Must(o.Runs(ctx, client.RunFilter{Starter: "SAM@example.com"}))(t).Items; len(runs) != 1 {
		t.Errorf("sam started %+v", runs)
	}
	_, err = o.Withdraw(ctx, "1", client.Withdrawing{Actor: person("sAm@example.com")})
	o.requireError(err, nil)
}

func TestProxies(t *testing.T) {
	o := newOffice(t)
	id, own := o.ask("1", "sam", "user:ann"), o.ask("2", "cy", "user:ann")
	o.requireError(o.away("ann", "bob", time.Hour, 2*time.Hour), nil)
	o.requireError(o.Approve(t.Context(), id, flow.Decision{Actor: person("bob")}), flow.ErrForbidden)

	o.requireError(o.away("ann", "bob", -time.Hour, time.Hour), nil)
	o.requireError(o.away("bob", "cy", -time.Hour, 3*time.Hour), nil)
	o.requireError(o.away("cy", "ann", 0, time.Minute), flow.ErrConflict)
	o.requireError(o.away("cy", "cy", 0, time.Minute), flow.ErrConflict)
	o.requireError(o.away("cy", "ann", 2*time.Hour, 4*time.Hour), nil)
	o.requireError(o.away("dee", "group:g", 0, time.Minute), flow.ErrInvalid)
	o.requireError(o.away("dee", "ann", -time.Hour, -time.Minute), flow.ErrInvalid)

	o.requireBox(person("cy"), client.Waiting, "1")
	o.requireError(o.Approve(t.Context(), own, flow.Decision{Actor: person("cy")}), flow.ErrForbidden)
	o.requireError(o.Approve(t.Context(), id, flow.Decision{Actor: person("cy")}), nil)
	if err := o.Reject(t.Context(), id, flow.Decision{Actor: person("ann")}); !strings.Contains(fmt.Sprint(err), `approved by "cy" for "ann"`) {
		t.Errorf("the late voter was told %v", err)
	}

	o.requireError(o.ClearProxy(t.Context(), "ann"), nil)
	o.requireBox(person("bob"), client.Waiting, "")
	_, err := o.Proxy(t.Context(), "ann")
	o.requireError(err, flow.ErrNotFound)
}

func TestHandOverMovesOpenAndComingSeats(t *testing.T) {
	o := newOffice(t)
	o.ask("open", "sam", "user:lee")
	later, lent := o.ask("later", "sam", "user:ann", "user:lee"), o.ask("lent", "sam", "user:lee")
	own := o.ask("own", "kim", "user:lee")
	o.requireError(o.Decide(t.Context(), lent, flow.Delegate, flow.Decision{Actor: person("lee"), To: "ann"}), nil)

	_, err := o.HandOver(t.Context(), "lee", flow.Decision{Actor: person("kim"), To: "kim"})
	o.requireError(err, flow.ErrForbidden)
	outcomes := stridetest.Must(o.HandOver(t.Context(), "lee", flow.Decision{Actor: flow.Actor{Name: "hr", Admin: true}, To: "kim"}))(t)
	for _, outcome := range outcomes {
		if (outcome.ID == own) != errors.Is(outcome.Err, flow.ErrForbidden) || len(outcomes) != 4 {
			t.Errorf("got %+v", outcomes)
		}
	}
	stridetest.Must(o.DecideAll(t.Context(), []string{later, lent}, flow.Approve, flow.Decision{Actor: person("ann")}))(t)
	o.requireBox(person("kim"), client.Waiting, "later lent open")
	o.requireBox(person("lee"), client.Waiting, "own")
}

func TestABatchHasAnOutcomeForEachItemAndIsSafeToRepeat(t *testing.T) {
	o := newOffice(t)
	mine, theirs, gone := o.ask("1", "sam", "user:ann"), o.ask("2", "sam", "user:bob"), o.ask("3", "sam", "user:ann")
	stridetest.Must(o.Cancel(t.Context(), "3", client.Cancellation{}))(t)
	ids, want := []string{mine, theirs, gone, "nonsense", mine}, []error{nil, flow.ErrForbidden, flow.ErrConflict, flow.ErrNotFound, nil}
	for range 2 {
		for i, outcome := range stridetest.Must(o.DecideAll(t.Context(), ids, flow.Approve, ann))(t) {
			if outcome.ID != ids[i] || !errors.Is(outcome.Err, want[i]) {
				t.Errorf("item %d: %+v", i, outcome)
			}
		}
	}
	if votes := o.History("1", flow.ApprovalDecided); len(votes) != 1 {
		t.Errorf("got %+v", votes)
	}
	_, err := o.DecideAll(t.Context(), make([]string, 1001), flow.Approve, ann)
	o.requireError(err, flow.ErrTooLarge)
}

func TestAWithdrawalReachesAChildsApproval(t *testing.T) {
	o := newOffice(t)
	o.Define(`{name: top, start: a, nodes: {a: {type: workflow, workflow: ask, with: {people: ["user:ann"]}, on_error: pay}, pay: {type: end}}}`)
	sam := client.Withdrawing{Actor: person("sam")}
	for _, target := range []string{"parent", "child~c1"} {
		id, _, _ := strings.Cut(target, "~")
		stridetest.Must(o.Start(o.Context(), "top", nil, client.WithID(id), client.WithStarter("sam"), client.WithWait(time.Minute)))(t)
		stridetest.Must(o.Withdraw(t.Context(), target, sam))(t)
		o.Require(id, flow.Cancelled)
	}
	o.requireBox(person("ann"), client.Waiting, "")
}
