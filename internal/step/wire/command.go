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

// Resubmit checks a resubmission.
func Resubmit(how flow.Resubmitting) (step.Input, error) {
	input, err := Vars(how.Input)
	return step.Resubmit{Actor: Actor(how.Actor), Comment: how.Comment, Input: input}, cmp.Or(err, CheckActor(how.Actor.Name))
}

// Withdraw checks a withdrawal.
func Withdraw(how flow.Withdrawing) (step.Withdraw, error) {
	return step.Withdraw{Actor: Actor(how.Actor), Comment: how.Comment}, CheckActor(how.Actor.Name)
}

// Cancel checks a cancellation.
func Cancel(how flow.Cancellation) (step.Input, error) {
	return step.Cancel(how), CheckActor(how.Actor)
}

// Retry checks a retry.
func Retry(how flow.Retrying) (step.Input, error) {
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

// Skip checks a skip.
func Skip(how flow.Skipping) (step.Input, error) {
	result, err := Value("result", how.Result)
	return step.Skip{Actor: how.Actor, Incident: how.Incident, Result: result}, cmp.Or(err, CheckActor(how.Actor))
}

// Signal checks a signal.
func Signal(name string, how flow.Signalling) (step.Input, error) {
	body, err := Value("signal", how.Body)
	return step.Signal{Name: name, Body: body, Key: how.Key, Actor: how.Actor}, cmp.Or(err, CheckActor(how.Actor))
}

const maxErrorBytes = 2048

// Finish checks a callback, and returns it with the run that it is for.
func Finish(token string, how flow.Finishing) (run string, in step.Callback, err error) {
	result, badResult := Value("result", how.Result)
	in = step.Callback{Token: token, Actor: how.Actor, Result: result, Retry: how.Retry}
	if how.Error != "" {
		message := strings.ToValidUTF8(how.Error[:min(len(how.Error), maxErrorBytes)], "")
		in.Failure = &flow.Failure{Kind: flow.FailureError, Message: message, Body: result}
	}
	run, _, badToken := in.Target()
	return run, in, cmp.Or(badToken, badResult, CheckActor(how.Actor))
}
