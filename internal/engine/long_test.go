package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestALongActionReportsProgressAndSeesACancel(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t, tasks.Define[struct{}, string]("long").Handle(func(ctx context.Context, _ struct{}) (string, error) {
		for i := range 1000 {
			if err := tasks.Progress(ctx, i); err != nil {
				return "", err
			}
		}
		<-ctx.Done()
		return "stopped", nil
	}))
	id := f.Begin(f.Define(`{name: long, start: a, nodes: {a: {type: action, action: long, timeout: 1h}}}`), nil)
	f.Until(id, "the run shows its progress", func(run flow.Run) bool { return run.WaitingOn[0].Progress != nil })
	stridetest.Must(f.Cancel(t.Context(), id, client.Cancellation{}))(t)
	f.RequireTidy()
	if late := f.History(id, flow.NodeLate); len(late) != 1 || string(late[0].Value) != `"stopped"` || len(f.History(id, flow.NodeProgress)) > 100 {
		t.Errorf("got %+v", f.History(id))
	}
}

func TestCallbacks(t *testing.T) {
	t.Parallel()
	tokens, proceed := make(chan string), make(chan time.Duration)
	f := stridetest.Running(t, tasks.Define[struct{}, int]("elsewhere").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		tokens <- tasks.CallbackToken(ctx)
		return 0, tasks.Later(<-proceed)
	}))
	name := f.Define(`{name: later, start: a, nodes: {a: {type: action, action: elsewhere, retry: {backoff: 1ms}, set: {n: "${result}"}}}}`)

	id, first := f.Begin(name, nil), <-tokens
	proceed <- 0
	if <-tokens != first || f.History(id, flow.NodeFailed)[0].Error.Kind != flow.FailureTimeout {
		t.Error("an attempt with no callback should time out, and the next should have its token")
	}
	check(t, f.Finish(t.Context(), first, client.Finishing{Result: 7})) // before the action has returned
	proceed <- time.Hour
	if run := f.Require(id, flow.Completed); string(run.Vars["n"]) != "7" {
		t.Errorf("got %s", run.Output)
	}

	id, second := f.Begin(name, nil), <-tokens
	proceed <- time.Hour
	f.Until(id, "the run waits", func(run flow.Run) bool { return run.Status == flow.Waiting })
	for token, want := range map[string]error{first: flow.ErrConflict, second[:5] + first[5:20] + second[20:]: flow.ErrConflict, "?": flow.ErrNotFound} {
		if err := f.Finish(t.Context(), token, client.Finishing{}); !errors.Is(err, want) {
			t.Errorf("token %s gave %v", token, err)
		}
	}
	check(t, f.Finish(t.Context(), second, client.Finishing{Error: "no"}))
	f.Require(id, flow.Blocked)
	check(t, f.Finish(t.Context(), second, client.Finishing{Result: 8}))
	f.Require(id, flow.Completed)
	requireReplay(t, f, id)
	f.RequireTidy()
}

func TestAQueuedCallThatIsCancelledNeedsNoCompensation(t *testing.T) {
	t.Parallel()
	calls := make(gate, 1)
	f := stridetest.Running(t, calls.handler())
	f.Define(`
name: inner
start: a
nodes:
  a: {type: action, action: echo, compensate: {action: gate}, next: b}
  b: {type: action, action: echo, queue: nobody, compensate: {action: gate}}`)
	id := f.Begin(f.Define(`{name: outer, start: a, nodes: {a: {type: workflow, workflow: inner}}}`), nil)
	only(t, f, f.Inspector().ListPendingTasks, "stride.nobody")
	child := stridetest.Must(f.Cancel(t.Context(), id, client.Cancellation{}))(t).Children[0]
	(<-calls).answer <- ""
	f.Require(child, flow.Cancelled)
	if undone := f.History(child, flow.CompensationCompleted); len(undone) != 1 || undone[0].Node != "a" {
		t.Errorf("got %+v", undone)
	}
	f.AddWorker(worker.Config{Queues: map[string]int{"nobody": 1}})
	f.RequireTidy()
}

func TestRetryingAndDeadTasksShowAsSuch(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t, tasks.Define[struct{}, int]("fail").Handle(func(context.Context, struct{}) (int, error) { return 0, errors.New("boom") }))
	id := f.Begin(f.Define(`{name: fails, start: a, nodes: {a: {type: action, action: fail, retry: {attempts: 2, backoff: 1h}}}}`), nil)
	retrying := only(t, f, f.Inspector().ListRetryTasks, tasks.DefaultQueue)
	check(t, f.Inspector().RunTask(retrying.Queue, retrying.ID))
	f.Require(id, flow.Blocked)
	if dead := only(t, f, f.Inspector().ListArchivedTasks, tasks.DefaultQueue); retrying.LastErr != "boom" || dead.LastErr != "boom" {
		t.Errorf("retrying with %q, dead with %q", retrying.LastErr, dead.LastErr)
	}
}
