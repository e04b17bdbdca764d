package chaos

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stride/stride/flow"
)

// scenario is a workflow, what people do to its runs, and how those must end.
type scenario struct {
	workflow string
	drive    func(context.Context, *Load, *run) error // after the start; may be nil
	expect   func(*run) outcome
	check    func(*Load, *run, effects, []event) // what only this one promises; may be nil
}

// outcome is worked out from a run's plan and ledger alone.
type outcome struct {
	status   string
	output   []string       // with an effect's name for its receipt; nil if any will do
	amounts  map[string]int // of each effect
	optional bool           // the effects need not all have happened
}

func completed() outcome { return outcome{status: "completed", amounts: map[string]int{}} }

func (o outcome) paying(effect string, amount int) outcome {
	o.output, o.amounts[effect] = append(o.output, effect), amount
	return o
}

func (o outcome) payment(prefix string, amount int) outcome {
	if o = o.paying(prefix+"charge", amount); amount > 500 {
		return o.paying(prefix+"fee", amount-500)
	}
	return o
}

var scenarios = []scenario{
	{workflow: "payment", expect: func(r *run) outcome { return completed().payment("", r.amount) }},
	{workflow: "family", expect: func(r *run) outcome { return completed().payment("left/", r.amount).payment("right/", 1000-r.amount) }},
	{workflow: "each", expect: expectEach},
	{"approval", driveApproval, expectApproval, checkApproval},
	{"signals", driveSignals, func(*run) outcome { return outcome{status: "completed", output: words} }, checkSignals},
	{"timer", nil, func(r *run) outcome { return completed().paying("before", r.amount).paying("after", r.amount) }, checkTimer},
	{"saga", driveSaga, expectSaga, checkSaga},
	{"once", driveOnce, expectOnce, checkOnce},
}

func expectEach(r *run) outcome {
	o, parts := completed(), 2+r.amount%4
	for i := range parts {
		o = o.paying(fmt.Sprint("part", i), r.amount+i)
	}
	return o.paying("total", parts)
}

var verdicts = map[string]flow.Verdict{"alice": flow.Approve, "bob": flow.Reject}

// driveApproval has alice approve, bob reject, or both race. A failover may undo
// the request that they answer, and then they answer the next.
func driveApproval(ctx context.Context, l *Load, r *run) error {
	voters := [][]string{{"alice"}, {"bob"}, {"alice", "bob"}}[r.amount%3]
	for len(r.voters) == 0 {
		v, err := l.await(ctx, r, func(v view) bool { return len(v.WaitingOn) == 1 && v.WaitingOn[0].Kind == "approval" })
		if err != nil || v.ended() {
			return err
		}
		var votes sync.WaitGroup
		answers := make([]error, len(voters))
		for i, voter := range voters {
			votes.Go(func() { answers[i] = l.vote(ctx, r, v.WaitingOn[0].ID, voter, verdicts[voter]) })
		}
		votes.Wait()
		for i, err := range answers {
			if err == nil {
				r.voters = append(r.voters, voters[i])
			} else if !errors.Is(err, flow.ErrConflict) && (!l.FailsOver || !errors.Is(err, flow.ErrNotFound)) {
				return err
			}
		}
	}
	return nil
}

func expectApproval(r *run) outcome {
	if !slices.Contains(r.voters, "alice") {
		return outcome{status: "rejected", output: []string{"refused"}}
	}
	o := completed()
	o.output = []string{"alice"}
	return o.paying("pay", r.amount)
}

func checkApproval(l *Load, r *run, _ effects, history []event) {
	decided := ofType(history, "approval.decided")
	if len(r.voters) != 1 || len(decided) != 1 || decided[0].Actor != r.voters[0] || decided[0].Decision != string(verdicts[r.voters[0]]) {
		l.object(DecisionsStand, r.id, "the votes of %q were acknowledged, and the history has %+v", r.voters, decided)
	}
}

var words = []string{"one", "two"}

func driveSignals(ctx context.Context, l *Load, r *run) error {
	err := l.awaitStart(ctx, r)
	for i := 0; i < len(words) && err == nil; i++ {
		sleep(ctx, time.Duration(r.amount%3*r.amount)*time.Millisecond)
		err = l.onRun(ctx, func() error { return l.signal(ctx, r, words[i]) })
	}
	return err
}

func checkSignals(l *Load, r *run, _ effects, history []event) {
	if received := ofType(history, "signal.received"); len(received) != len(words) {
		l.object(DecisionsStand, r.id, "%d signals were acknowledged, and the history has %d", len(words), len(received))
	}
}

// checkTimer goes by the bank's clock, and from the call whose result set the timer.
func checkTimer(l *Load, r *run, done effects, _ []event) {
	before, after := done["before"], done["after"]
	if before == nil || after == nil {
		return
	}
	set := before.firstTaken()
	for number := range before.cited {
		set = before.calls[number].at
	}
	if slept, want := after.calls[0].at.Sub(set), time.Duration(5*r.amount)*time.Millisecond; slept < want {
		l.object(NoEarlyTimer, r.id, "it slept %v of %v", slept, want)
	}
}

// driveSaga cancels: at once, during a call, or after both.
func driveSaga(ctx context.Context, l *Load, r *run) error {
	if err := l.awaitStart(ctx, r); err != nil {
		return err
	}
	sleep(ctx, time.Duration(r.amount*r.amount)*2*time.Microsecond)
	return l.onRun(ctx, func() error { return l.send(ctx, http.MethodPost, "/v1/runs/"+r.id+"/cancel", "", nil) })
}

func expectSaga(r *run) outcome {
	return outcome{status: "cancelled", optional: true, amounts: map[string]int{"reserve": r.amount, "charge": r.amount, "undo-reserve": r.amount, "undo-charge": r.amount}}
}

func checkSaga(l *Load, r *run, done effects, _ []event) {
	for _, name := range []string{"reserve", "charge"} {
		if !done[name].firstTaken().IsZero() && done["undo-"+name].firstTaken().IsZero() {
			l.object(Compensated, r.id, "%s was not undone", name)
		}
	}
	if first := done["undo-reserve"]; first != nil && first.calls[0].at.Before(done["undo-charge"].firstTaken()) {
		l.object(Compensated, r.id, "reserve was undone before charge")
	}
}

// driveOnce is the operator who finds out by hand how a lone attempt went.
func driveOnce(ctx context.Context, l *Load, r *run) error {
	for {
		v, err := l.await(ctx, r, func(v view) bool { return len(v.Incidents) > 0 })
		if err != nil || v.ended() {
			return err
		}
		r.skipped = true
		err = l.send(ctx, http.MethodPost, "/v1/runs/"+r.id+"/skip", fmt.Sprintf(`{"incident": %q, "result": {"body": "skipped"}}`, v.Incidents[0].ID), nil)
		if !errors.Is(err, flow.ErrConflict) && !errors.Is(err, flow.ErrNotFound) { // as for a repeat
			return err
		}
	}
}

func expectOnce(r *run) outcome {
	o := completed().paying("wire", r.amount)
	if r.skipped {
		o.output, o.optional = nil, true
	}
	return o
}

func checkOnce(l *Load, r *run, done effects, _ []event) {
	if wire := done["wire"]; wire != nil && len(wire.calls) > 1 {
		l.object(OneAttempt, r.id, "it was called %d times", len(wire.calls))
	}
}
