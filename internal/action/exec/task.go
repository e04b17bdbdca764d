package exec

import (
	"context"

	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/step"
)

// RunTask makes a task's call, and returns the report on it.
func (e *Executor) RunTask(ctx context.Context, workflow, run string, t *step.Task, emit call.Emit) step.Report {
	c := t.Call
	out := e.Run(ctx, Call{
		Run: run, Workflow: workflow, Node: t.Node, Branch: t.Path, Action: c.Action, Input: c.With, Keys: c.Keys,
		Key: c.Key, Attempt: c.Attempt, Timeout: c.Timeout, Breaker: c.Breaker, Condition: c.Condition, Emit: emit,
		Optional: c.Optional, Uncertain: c.Uncertain, WasParked: c.Parked != "",
	})
	return step.Report{
		TaskID: t.TaskID, Node: t.Node, Result: out.Result, Failure: out.Failure, Permanent: out.Permanent,
		Delay: max(out.RetryAfter, out.Postpone), Reason: out.Reason, Unoffered: out.Unoffered, Deferred: out.Deferred,
		Parked: out.Parked, FreeAttempt: out.FreeAttempt, Miswritten: out.Miswritten,
	}
}
