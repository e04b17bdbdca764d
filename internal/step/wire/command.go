package wire

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// Decide checks a decision, and returns it with the run that it is for.
func Decide(approvalID string, verdict flow.Verdict, d flow.Decision) (run string, in step.Decide, err error) {
	run, seq, badID := step.SplitApprovalID(approvalID)
	data, badData := Value("data", d.Data)
	in = step.Decide{
		Approval: seq, Verdict: verdict, Who: step.Who{Actor: Actor(d.Actor)}, Comment: d.Comment, Data: data,
		Node: d.Node, Position: flow.Position(strings.ToLower(string(d.Position))), Seat: d.Seat,
	}
	var badTo, badFor error
	if d.To != "" {
		in.To, badTo = assignee("to", d.To)
	}
	if d.For != "" {
		in.For, badFor = Person("for", d.For)
	}
	return run, in, cmp.Or(badID, badData, CheckActor(d.Actor.Name), badTo, badFor)
}

// Resubmitting is a requester's answer to a return.
type Resubmitting struct {
	Actor   flow.Actor
	Comment string
	Input   any // an object of the variables that change
}

// Resubmit checks a resubmission.
func Resubmit(how Resubmitting) (step.Input, error) {
	input, err := Vars(how.Input)
	return step.Resubmit{Actor: Actor(how.Actor), Comment: how.Comment, Input: input}, cmp.Or(err, CheckActor(how.Actor.Name))
}

// Withdrawing says who withdraws a run, and why.
type Withdrawing struct {
	Actor   flow.Actor
	Comment string
}

// Withdraw checks a withdrawal.
func Withdraw(how Withdrawing) (step.Withdraw, error) {
	return step.Withdraw{Actor: Actor(how.Actor), Comment: how.Comment}, CheckActor(how.Actor.Name)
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
	// Version moves the run to another version of its workflow, if that is
	// compatible. It is a number or flow.CurrentVersion; 0 keeps the run's own.
	Version int
}

// Retry checks a retry.
func Retry(how Retrying) (step.Input, error) {
	vars, err := Vars(how.Vars)
	return step.Retry{Actor: how.Actor, Incident: how.Incident, Vars: vars, Version: how.Version},
		cmp.Or(err, checkVersion(how.Version), CheckActor(how.Actor))
}

func checkVersion(version int) error {
	if version < flow.CurrentVersion {
		return fmt.Errorf("%w version %d: versions count from 1", flow.ErrInvalid, version)
	}
	return nil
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

// Finishing is how a call ended that its action left for later: with a Result,
// or else with an Error.
type Finishing struct {
	Actor  string
	Result any
	Error  string
	Retry  bool // lets the node's attempts go on after an Error
}

const maxErrorBytes = 2048

// Finish checks a callback, and returns it with the run that it is for.
func Finish(token string, how Finishing) (run string, in step.Callback, err error) {
	result, badResult := Value("result", how.Result)
	in = step.Callback{Token: token, Actor: how.Actor, Result: result, Retry: how.Retry}
	if how.Error != "" {
		message := strings.ToValidUTF8(how.Error[:min(len(how.Error), maxErrorBytes)], "")
		in.Failure = &flow.Failure{Kind: flow.FailureError, Message: message, Body: result}
	}
	run, _, badToken := in.Target()
	return run, in, cmp.Or(badToken, badResult, CheckActor(how.Actor))
}
