package step_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// The starter, sam, is among the people, in the group, and on the ladder.
var (
	people   = []string{"sam", "ann", "bob", "cy", "dan", "eve", "fay"}
	verdicts = []flow.Verdict{
		flow.Approve, flow.Approve, flow.Approve, flow.Approve, flow.Claim, flow.Release, flow.Transfer,
		flow.Delegate, flow.Delegate, flow.Add, flow.Add, flow.Remove, flow.Handover,
	}
)

const threeSeats = `
name: acts
start: ask
nodes:
  ask:
    type: approval
    rule: %s
    assignees: ["user:ann", "group:team", "user:bob"]
    channel: mail
    remind: {every: 1h}
    escalate: [{after: 2h, assignees: ["user:sam", "user:dan"]}, {after: 4h, assignees: ["group:team"]}]
    next: ask
    on_reject: ask
`

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomAct(r *rand.Rand, approval int) step.Decide {
	in := step.Decide{Approval: approval, Verdict: pick(r, verdicts...), Position: pick(r, flow.Before, flow.Beside, flow.After)}
	in.Name, in.Admin, in.To = pick(r, people...), r.IntN(6) == 0, step.User(pick(r, people...))
	sometimes := func(n int, change func()) {
		if r.IntN(n) == 0 {
			change()
		}
	}
	sometimes(20, func() { in.Verdict = pick(r, flow.Reject, flow.Reject, flow.Return, "shrug") })
	sometimes(2, func() { in.Groups = []string{"team"} })
	sometimes(4, func() {
		near := pick(r, people...)
		in.Principals = []step.Principal{{Name: near, Proxy: in.Name}, {Name: pick(r, people...), Proxy: near}}
	})
	sometimes(6, func() { in.To = pick(r, "group:team", "") })
	sometimes(5, func() { in.Seat = r.IntN(6) })
	if in.Verdict == flow.Handover || r.IntN(10) == 0 {
		in.For = pick(r, people...)
	}
	return in
}

// act gives an input to a state of its own, to see what a refusal leaves of it.
func (d *driver) act(in step.Decide) (taken bool) {
	s := d.open()
	head := s.Head
	_, err := step.Step(d.graph, s, in, d.now)
	if err == nil {
		return len(d.must(in).Events) > 0
	}
	if !errors.Is(err, flow.ErrForbidden) && !errors.Is(err, flow.ErrConflict) && !errors.Is(err, flow.ErrInvalid) {
		d.tb.Fatalf("%+v: %v", in, err)
	}
	after, _ := s.Approval(in.Approval)
	stored, _ := d.open().Approval(in.Approval)
	if !reflect.DeepEqual(head, s.Head) || !reflect.DeepEqual(after, stored) {
		d.tb.Fatalf("%+v was refused, and changed %+v into %+v", in, stored, after)
	}
	return false
}

// faultOf says what is wrong with an approval of threeSeats, or nothing.
func faultOf(a flow.ApprovalTask) string {
	voters, signed := []string{"sam"}, map[int]bool{}
	for _, vote := range a.Votes {
		for _, person := range []string{vote.Actor, vote.For} {
			if slices.Contains(voters, person) {
				return person + " may not vote, or not again"
			} else if person != "" && !vote.Opinion && (person == vote.Actor || vote.For != vote.Actor) {
				voters = append(voters, person)
			}
		}
		if signed[vote.Seat] {
			return fmt.Sprintf("seat %d has two votes", vote.Seat)
		}
		signed[vote.Seat] = !vote.Opinion
	}
	for _, seat := range a.Seats {
		holder, _ := strings.CutPrefix(seat.Assignee, "user:")
		if seat.Holder != "" {
			holder = seat.Holder
		}
		if seat.Status == flow.SeatOpen && slices.Contains(voters, holder) {
			return fmt.Sprintf("seat %d waits for %s, who cannot fill it", seat.ID, holder)
		}
		if seat.Status == flow.SeatApproved && !signed[seat.ID] {
			return fmt.Sprintf("seat %d is approved with no vote", seat.ID)
		}
	}
	if a.Status == flow.ApprovalOpen && len(a.Assignees) == 0 {
		return "it waits for nobody"
	}
	if a.Status == flow.ApprovalApproved && !hasEnoughVotes(a) {
		return "it has too few votes"
	}
	return ""
}

func hasEnoughVotes(a flow.ApprovalTask) bool {
	var whole, named, missing int
	for _, seat := range a.Seats {
		unmet := slices.ContainsFunc(a.Seats, func(part flow.Seat) bool {
			return part.PartOf == seat.ID && part.Status != flow.SeatApproved && part.Status != flow.SeatRemoved
		})
		switch {
		case seat.PartOf != 0, seat.Status == flow.SeatRemoved:
		case seat.Status != flow.SeatApproved || unmet:
			missing++
		case seat.AddedBy == "":
			whole, named = whole+1, named+1
		default:
			whole++
		}
	}
	return map[flow.Rule]bool{
		flow.RuleAny: whole > 0, flow.RuleQuorum: named >= 2,
		flow.RuleAll: whole > 0 && missing == 0, flow.RuleSequential: whole > 0 && missing == 0,
	}[a.Rule]
}

// openApproval takes the run on to its next approval.
func (d *driver) openApproval() (seq int) {
	for {
		d.tasks = slices.DeleteFunc(d.tasks, func(t step.Task) bool { return t.Notice })
		switch wait := d.run().WaitingOn[0]; wait.Kind {
		case flow.WaitApproval:
			_, seq, _ = step.SplitApprovalID(wait.ID)
			return seq
		case flow.WaitIncident:
			d.must(step.Retry{})
		case flow.WaitResubmit:
			d.must(step.Resubmit{Actor: flow.Actor{Name: "sam"}})
		default:
			d.report(1)
		}
	}
}

func TestRandomActsKeepTheRules(t *testing.T) {
	for _, rule := range []string{"any", "all", "sequential", "{quorum: 2}"} {
		g, seen := parse(t, fmt.Sprintf(threeSeats, rule)), map[string]bool{}
		for seed := range uint64(8) {
			r, d := rand.New(rand.NewPCG(seed, 2)), start(t, g, `{}`)
			for range 200 {
				in := randomAct(r, d.openApproval())
				if r.IntN(12) == 0 {
					d.report(1) // an hour passes
				}
				if !d.act(in) {
					continue
				}
				a, _ := d.open().Approval(in.Approval)
				if fault := faultOf(a); fault != "" {
					t.Fatalf("rule %s, seed %d: %s after %+v:\n%+v", rule, seed, fault, in, a)
				}
				seen[string(in.Verdict)], seen[string(a.Status)] = true, true
			}
			d.requireReplay()
		}
		for _, want := range append([]flow.Verdict{"approved", "rejected", "returned"}, verdicts...) {
			if !seen[string(want)] {
				t.Errorf("rule %s: no act was %s", rule, want)
			}
		}
	}
}

func TestAnOutageEndsInOneReminder(t *testing.T) {
	d := start(t, parse(t, fmt.Sprintf(threeSeats, "any")), `{}`)
	d.openApproval()
	d.now = d.now.Add(100 * time.Hour)
	var told []string
	for _, task := range d.report(1).Tasks {
		if task.Notice {
			told = append(told, string(task.Call.With))
		} else if want := d.now.Add(time.Hour); !task.Due.Equal(want) {
			t.Errorf("the next reminder is at %v, want %v", task.Due, want)
		}
	}
	if len(told) != 2 || !strings.Contains(told[0], `"to":["user:dan","group:team"]`) || !strings.Contains(told[1], "approval.reminder") {
		t.Errorf("want one escalation to both rungs and one reminder, got %s", told)
	}
}

func TestADeadlineCountsBeforeItsTimerFires(t *testing.T) {
	d := start(t, parse(t, `{name: late, start: ask, nodes: {ask: {type: approval, assignees: ["user:ann"], deadline: {after: 1h, to: ask}}}}`), `{}`)
	in := step.Decide{Approval: d.openApproval(), Verdict: flow.Approve, Who: step.Who{Actor: flow.Actor{Name: "ann"}}}
	d.now = d.now.Add(time.Hour)
	if _, err := d.step(in); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("got %v", err)
	}
}
