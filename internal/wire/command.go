package wire

import (
	"cmp"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// Decide checks a decision, and returns it with the run that it is for.
func Decide(approvalID string, verdict flow.Verdict, d flow.Decision) (run string, in step.Decide, err error) {
	run, seq, badID := step.SplitApprovalID(approvalID)
	data, badData := Value("data", d.Data)
	in = step.Decide{Approval: seq, Verdict: verdict, Actor: d.Actor, Comment: d.Comment, Data: data}
	return run, in, cmp.Or(badID, badData, CheckActor(d.Actor.Name))
}

// Cancellation says who cancels a run, and why. Both go in its history.
type Cancellation struct {
	Actor   string
	Comment string
}

// Cancel checks a cancellation.
func Cancel(how Cancellation) (step.Input, error) { return step.Cancel(how), CheckActor(how.Actor) }

// Retrying says what to retry.
type Retrying struct {
	Actor    string
	Incident string // empty for all that are open
	Vars     any    // an object of variables to assign first
}

// Retry checks a retry.
func Retry(how Retrying) (step.Input, error) {
	vars, err := Vars(how.Vars)
	return step.Retry{Actor: how.Actor, Incident: how.Incident, Vars: vars}, cmp.Or(err, CheckActor(how.Actor))
}

// Skipping says what to skip.
type Skipping struct {
	Actor    string
	Incident string // empty for all that are open
	Result   any    // the node's `result`; with none, the variables that it sets become null
}

// Skip checks a skip.
func Skip(how Skipping) (step.Input, error) {
	result, err := Value("result", how.Result)
	return step.Skip{Actor: how.Actor, Incident: how.Incident, Result: result}, cmp.Or(err, CheckActor(how.Actor))
}

// Signalling is a signal's content.
type Signalling struct {
	Body  any    // the signal node's `result`
	Key   string // optional; a signal whose name and key the run has had does nothing
	Actor string
}

// Signal checks a signal.
func Signal(name string, how Signalling) (step.Input, error) {
	body, err := Value("signal", how.Body)
	return step.Signal{Name: name, Body: body, Key: how.Key, Actor: how.Actor}, cmp.Or(err, CheckActor(how.Actor))
}
