package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const echoFlow = `{name: echo, start: a, nodes: {a: {type: action, action: echo}}}`

// gate is an action whose calls the test sees, and ends when it likes.
type gate chan gateCall

type gateCall struct {
	key    string
	answer chan<- string
}

func (g gate) handler() tasks.Handler {
	return tasks.Define[struct{}, string]("gate").Handle(func(ctx context.Context, _ struct{}) (string, error) {
		answer := make(chan string, 1)
		g <- gateCall{tasks.IdempotencyKey(ctx), answer}
		select {
		case result := <-answer:
			return result, nil
		case <-ctx.Done():
			if _, revoked := errors.AsType[*exec.Revoked](context.Cause(ctx)); revoked { // too late to stop
				return <-answer, nil
			}
			return "", ctx.Err()
		}
	})
}

func gateFlow(attempts int) string {
	return fmt.Sprintf(`
name: gated
start: pay
nodes:
  pay: {type: action, action: gate, timeout: 5m, retry: {attempts: %d, backoff: 1ms}, set: {by: "${result}"}, next: done}
  done: {type: end, output: "${by}"}`, attempts)
}

// redeliver does to the active task what a scheduler does when its worker has
// gone silent.
func redeliver(t *testing.T, f *stridetest.Fleet) {
	task := only(t, f, f.Inspector().ListActiveTasks, tasks.DefaultQueue)
	prefix := "asynq:{" + task.Queue + "}:"
	check(t, f.Redis.Client().LMove(t.Context(), prefix+"active", prefix+"pending", "LEFT", "RIGHT").Err())
}

func TestAFrozenWorkerIsFencedWhenItThaws(t *testing.T) {
	t.Parallel()
	for _, inline := range []bool{true, false} {
		f, calls := stridetest.New(t), make(gate)
		f.DisableInline = !inline
		f.AddScheduler()
		stopFrozen := f.AddWorker(worker.Config{Concurrency: 1, Actions: []tasks.Handler{calls.handler()}})
		id := f.Begin(f.Define(gateFlow(2)), nil)
		frozen := <-calls
		f.AddWorker(worker.Config{Actions: []tasks.Handler{calls.handler()}})
		redeliver(t, f)
		second := <-calls

		frozen.answer <- "frozen"
		stopFrozen() // returns once it has reported
		second.answer <- "second"
		if run := f.Require(id, flow.Completed); string(run.Output) != `"second"` || frozen.key != second.key {
			t.Errorf("output %s, keys %s and %s", run.Output, frozen.key, second.key)
		}
		if results := f.History(id, flow.NodeCompleted, flow.NodeLate); len(results) != 2 {
			t.Errorf("want one result for each node, got %+v", results)
		}
		f.RequireTidy()
	}
}

func TestALostSingleAttemptIsAnIncidentAndNeverASecondCall(t *testing.T) {
	t.Parallel()
	calls := make(gate, 2)
	f := stridetest.Running(t, calls.handler())
	id := f.Begin(f.Define(gateFlow(1)), nil)
	first := <-calls
	redeliver(t, f)
	if run := f.Require(id, flow.Blocked); run.Incidents[0].Kind != flow.FailureUnknown || len(calls) > 0 {
		t.Fatalf("got %+v and %d more calls", run.Incidents, len(calls))
	}
	first.answer <- "too late"
	stridetest.Must(f.Retry(t.Context(), id, client.Retrying{}))(t)
	again := <-calls
	again.answer <- "retried"
	if run := f.Require(id, flow.Completed); string(run.Output) != `"retried"` || again.key != first.key {
		t.Errorf("output %s, keys %s and %s", run.Output, first.key, again.key)
	}
}

func TestAfterACancelNoCallStartsAndOneUnderWayIsRecorded(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate, 2)
	f.AddScheduler()
	f.AddWorker(worker.Config{Concurrency: 1, Actions: []tasks.Handler{calls.handler()}})
	name := f.Define(gateFlow(1))
	underWay := f.Begin(name, nil)
	call := <-calls
	queued := f.Begin(name, nil)
	for _, id := range []string{underWay, queued} {
		if run := stridetest.Must(f.Cancel(t.Context(), id, client.Cancellation{}))(t); run.Status != flow.Cancelled {
			t.Fatalf("got %s", run.Status)
		}
	}
	var late []flow.Event
	for e, err := range f.WatchStream(f.Context(), underWay, 0) {
		if check(t, err); e.Type == flow.RunEnded {
			call.answer <- "paid"
		} else if e.Type == flow.NodeLate || e.Type == flow.NodeCompleted {
			late = append(late, e)
		}
	}
	f.RequireTidy()
	if len(calls) > 0 || len(late) != 1 || late[0].Node != "pay" || string(late[0].Value) != `"paid"` {
		t.Errorf("%d more calls, events %+v", len(calls), late)
	}
}

func TestAResultOutlastsARestartOfRedis(t *testing.T) {
	t.Parallel()
	calls := make(gate, 2)
	f := stridetest.Running(t, calls.handler())
	id := f.Begin(f.Define(gateFlow(1)), nil)
	call := <-calls
	f.Redis.Kill()
	call.answer <- "kept"
	f.Redis.Restart()
	if run := f.Require(id, flow.Completed); string(run.Output) != `"kept"` || len(calls) > 0 {
		t.Errorf("output %s, %d more calls", run.Output, len(calls))
	}
	f.RequireTidy()
}

func TestAWorkerThatStopsHandsItsCallOn(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate)
	f.AddScheduler()
	cfg := worker.Config{ShutdownTimeout: time.Millisecond, Actions: []tasks.Handler{calls.handler()}}
	stop := f.AddWorker(cfg)
	id := f.Begin(f.Define(gateFlow(2)), nil)
	first := <-calls
	stop()
	f.AddWorker(cfg)
	second := <-calls
	second.answer <- "second"
	if f.Require(id, flow.Completed); first.key != second.key {
		t.Errorf("keys %s and %s", first.key, second.key)
	}
	f.RequireTidy()
}

func TestAnActionThatNoWorkerOffersWaits(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate)
	f.AddScheduler()
	stopOld := f.AddWorker(worker.Config{})
	id := f.Begin(f.Define(gateFlow(1)), nil)
	f.Until(id, "the run says what it lacks", func(run flow.Run) bool { return strings.Contains(run.WaitingOn[0].Reason, `"gate"`) })
	stopOld()
	f.AddWorker(worker.Config{Actions: []tasks.Handler{calls.handler()}})
	(<-calls).answer <- "new"
	f.Require(id, flow.Completed)
}

func TestASlowBranchDoesNotHoldItsSiblingBack(t *testing.T) {
	t.Parallel()
	calls := make(gate)
	f := stridetest.Running(t, calls.handler())
	id := f.Begin(f.Define(`
name: uneven
start: split
nodes:
  split: {type: parallel, branches: [slow, a], merge: join}
  slow: {type: action, action: gate, timeout: 5m}
  a: {type: action, action: echo, next: b}
  b: {type: action, action: echo, next: c}
  c: {type: action, action: echo}
  join: {type: merge}`), nil)
	slow := <-calls
	redistest.Eventually(t, "the chain reaches the merge", func() bool { return len(f.History(id, flow.BranchArrived)) == 1 })
	slow.answer <- ""
	f.Require(id, flow.Completed)
	f.RequireTidy()
}

func TestABusyRunCannotKeepACancelOut(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`
name: busy
start: split
nodes:
  split: {type: parallel, each: "${lists.range(300)}", as: i, branch: spin, merge: join}
  spin: {type: action, action: echo, next: [{when: i >= 0, to: spin}, {to: join}]}
  join: {type: merge}`), nil)
	f.Until(id, "the branches spin", func(run flow.Run) bool { return run.Superstep > 3 })
	if run := stridetest.Must(f.Cancel(f.Context(), id, client.Cancellation{}))(t); run.Status != flow.Cancelled {
		t.Errorf("got %s", run.Status)
	}
	f.RequireTidy()
}

func TestRacingDecisionsHaveOneWinner(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	name := f.Define(`{name: race, start: ask, nodes: {ask: {type: approval, assignees: ["group:g"]}}}`)
	for range 20 {
		id := f.Begin(name, nil)
		approval := f.Require(id, flow.Waiting).WaitingOn[0].ID
		var voters sync.WaitGroup
		var won atomic.Int32
		for i, decide := range []func(context.Context, string, flow.Decision) error{f.Approve, f.Reject, f.Approve, f.Reject} {
			voters.Go(func() {
				if err := decide(t.Context(), approval, flow.Decision{Actor: flow.Actor{Name: fmt.Sprint(i), Groups: []string{"g"}}}); err == nil {
					won.Add(1)
				} else if !errors.Is(err, flow.ErrConflict) {
					t.Error(err)
				}
			})
		}
		if voters.Wait(); won.Load() != 1 || len(f.History(id, flow.ApprovalDecided)) != 1 {
			t.Fatalf("%d decisions were accepted", won.Load())
		}
	}
}
