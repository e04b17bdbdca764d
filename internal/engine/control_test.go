package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const steppedFlow = `
name: stepped
start: a
nodes:
  a: {type: action, action: key, set: {a: "${result}"}, next: split}
  split: {type: parallel, branches: [b, c], merge: join}
  b: {type: action, action: key, set: {b: "${result}"}}
  c: {type: action, action: echo, set: {c: "${n}"}}
  join: {type: merge}`

var keyAction = tasks.Define[struct{}, string]("key").Handle(func(ctx context.Context, _ struct{}) (string, error) {
	return tasks.IdempotencyKey(ctx), nil
})

var ann = flow.Decision{Actor: flow.Actor{Name: "ann"}}

func completedNodes(f *stridetest.Fleet, id string) string {
	var nodes []string
	for _, e := range f.History(id, flow.NodeCompleted) {
		nodes = append(nodes, e.Node)
	}
	return strings.Join(nodes, " ")
}

func TestAPausedRunTakesOneSuperstepAStep(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t, keyAction)
	id := stridetest.Must(f.Start(t.Context(), f.Define(steppedFlow), flow.Values{"n": 1}, client.WithPause()))(t).ID
	for _, want := range []string{"", "a", "a split", "a split b c"} {
		if run := f.Require(id, flow.Paused); completedNodes(f, id) != want || run.WaitingOn[0].Kind != flow.WaitResume {
			t.Fatalf("want %q done, got %q and %+v", want, completedNodes(f, id), run)
		}
		stridetest.Must(f.Step(t.Context(), id, "ops"))(t)
	}
	f.Require(id, flow.Completed)
	if _, err := f.Pause(t.Context(), id, "ops"); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("pausing an ended run gave %v", err)
	}
	requireReplay(t, f, id)
	f.RequireTidy()
}

func TestAPauseHoldsBackAQueuedCall(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate, 1)
	f.AddScheduler()
	id := f.Begin(f.Define(gateFlow(1)), nil)
	if _, err := f.Step(t.Context(), id, "ops"); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("stepping a run that is not paused gave %v", err)
	}
	stridetest.Must(f.Pause(t.Context(), id, "ops"))(t)
	f.AddWorker(worker.Config{Actions: []tasks.Handler{calls.handler()}})
	f.Until(id, "the node is held", func(run flow.Run) bool { return run.WaitingOn[0].Kind == flow.WaitResume })
	if len(calls) > 0 {
		t.Fatal("the call was made")
	}
	stridetest.Must(f.Resume(t.Context(), id, "ops"))(t)
	(<-calls).answer <- ""
	f.Require(id, flow.Completed)
}

func TestAForkGoesOnFromAPastSuperstep(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t, keyAction)
	source := f.Require(f.Begin(f.Define(steppedFlow), flow.Values{"n": 1}), flow.Completed)
	f.Define(strings.Replace(steppedFlow, `"${n}"`, "newer", 1))
	for superstep, want := range []struct {
		keepsA, keepsB bool
		c              string
	}{{false, false, "2"}, {true, false, "2"}, {true, false, "2"}, {true, true, "1"}, {true, true, "1"}} {
		how := client.Forking{Superstep: superstep, ID: fmt.Sprint("fork", superstep), Vars: flow.Values{"n": 2}}
		first, again := stridetest.Must(f.Fork(t.Context(), source.ID, how))(t), stridetest.Must(f.Fork(t.Context(), source.ID, how))(t)
		fork := f.Require(how.ID, flow.Completed)
		keeps := func(name string) bool { return slices.Equal(fork.Vars[name], source.Vars[name]) }
		if keeps("a") != want.keepsA || keeps("b") != want.keepsB || string(fork.Vars["c"]) != want.c ||
			!first.Created || again.Created || fork.ForkOf != source.ID {
			t.Errorf("from superstep %d: %s, beside %s", superstep, fork.Output, source.Output)
		}
		requireReplay(t, f, how.ID)
	}
	for how, want := range map[client.Forking]error{
		{Superstep: 5}: flow.ErrInvalid, {Superstep: -1}: flow.ErrInvalid, {Superstep: 1, ID: "fork2"}: flow.ErrConflict,
	} {
		if _, err := f.Fork(t.Context(), source.ID, how); !errors.Is(err, want) {
			t.Errorf("%+v gave %v", how, err)
		}
	}
	f.RequireTidy()
}

func TestAForkAsksForItsOwnApproval(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`
name: asks
input: {properties: {n: {minimum: 0, default: 100}}}
start: ask
nodes:
  ask: {type: approval, title: "Pay ${n}", assignees: ["user:ann"], deadline: {after: 1h, to: done}, next: done}
  done: {type: end}`), nil)
	check(t, f.Approve(t.Context(), f.Require(id, flow.Waiting).WaitingOn[0].ID, ann))
	f.Require(id, flow.Completed)
	if _, err := f.Fork(t.Context(), id, client.Forking{Superstep: 1, Vars: flow.Values{"n": -1}}); !errors.Is(err, flow.ErrInvalid) {
		t.Errorf("variables that break the schema gave %v", err)
	}
	first := stridetest.Must(f.Fork(t.Context(), id, client.Forking{Superstep: 1, Vars: flow.Values{"n": 9999}}))(t)
	stridetest.Must(f.Cancel(t.Context(), first.ID, client.Cancellation{}))(t)
	fork := f.Require(stridetest.Must(f.Fork(t.Context(), first.ID, client.Forking{Superstep: 1}))(t).ID, flow.Waiting)
	inbox := stridetest.Must(f.Approvals(t.Context(), client.ApprovalFilter{Actor: ann.Actor}))(t).Items
	if len(inbox) != 1 || inbox[0].Run != fork.ID || inbox[0].Title != "Pay 9999" {
		t.Fatalf("got %+v", inbox)
	}
	only(t, f, f.Inspector().ListScheduledTasks, tasks.SchedulerQueue)
	check(t, f.Approve(t.Context(), inbox[0].ID, ann))
	f.Require(fork.ID, flow.Completed)
	f.RequireTidy()
}

func TestWatchersSeeEveryEventLiveAndInOrder(t *testing.T) {
	t.Parallel()
	const tokens = 1500
	firstSeen := make(chan struct{})
	f := stridetest.Running(t, tasks.Define[struct{}, int]("stream").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		for i := range tokens {
			if err := tasks.Emit(ctx, i); err != nil {
				return 0, err
			}
			<-firstSeen // so the action ends only if its output is seen while it runs
		}
		return 0, nil
	}))
	id := f.Begin(f.Define(`{name: streams, start: a, nodes: {a: {type: action, action: stream}}}`), nil)
	release := sync.OnceFunc(func() { close(firstSeen) })
	var watchers sync.WaitGroup
	for after := range 5 {
		watchers.Go(func() {
			next, outputs := after+1, 0
			for e, err := range f.WatchStream(f.Context(), id, after) {
				if err != nil || e.Seq != next || e.Type == flow.Output && string(e.Value) != fmt.Sprint(outputs) {
					t.Errorf("want event %d, got %+v, %v", next, e, err)
					return
				}
				if next++; e.Type == flow.Output {
					outputs++
					release()
				}
			}
			if outputs != tokens || next != tokens+8 {
				t.Errorf("saw %d outputs, and events up to %d", outputs, next-1)
			}
		})
	}
	watchers.Wait()
	for _, err := range f.WatchStream(t.Context(), "nobody", 0) {
		if !errors.Is(err, flow.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFamilyOfRuns(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	f.Define(`{name: leaf, start: ask, nodes: {ask: {type: approval, assignees: ["user:ann", "user:sam"], next: nap}, nap: {type: timer, after: 50ms}}}`)
	f.Define(`{name: middle, start: a, nodes: {a: {type: workflow, workflow: leaf}}}`)
	top := f.Define(`
name: top
start: split
nodes:
  split: {type: parallel, each: [1, 2], as: i, branch: a, merge: join}
  a: {type: workflow, workflow: middle}
  join: {type: merge}`)
	begin := func(id string) (approvals []flow.ApprovalTask) {
		if run := stridetest.Must(f.Start(f.Context(), top, nil, client.WithID(id), client.WithStarter("sam"), client.WithWait(time.Minute)))(t); run.Status != flow.Waiting {
			t.Fatalf("got %+v", run)
		}
		redistest.Eventually(t, "both grandchildren ask", func() bool {
			approvals = stridetest.Must(f.Approvals(t.Context(), client.ApprovalFilter{Run: id}))(t).Items
			return len(approvals) == 2
		})
		return approvals
	}

	for _, approval := range begin("approved") {
		if err := f.Approve(t.Context(), approval.ID, flow.Decision{Actor: flow.Actor{Name: "sam"}}); !errors.Is(err, flow.ErrForbidden) {
			t.Errorf("the starter's approval in a child gave %v", err)
		}
		check(t, f.Approve(t.Context(), approval.ID, ann))
	}
	run := f.Require("approved", flow.Completed) // nobody is needed any more, so this waits for the end
	if len(run.Children) != 2 || f.Require(run.Children[1], flow.Completed).Parent != "approved" {
		t.Errorf("children %v", run.Children)
	}

	approvals := begin("cancelled")
	stridetest.Must(f.Cancel(t.Context(), "cancelled", client.Cancellation{}))(t)
	for _, approval := range approvals {
		if leaf := stridetest.Must(f.Result(f.Context(), approval.Run))(t); leaf.Status != flow.Cancelled {
			t.Errorf("a grandchild is %s", leaf.Status)
		}
	}
	f.RequireTidy()
}

func TestACancelStopsAGrandchildsCallWithNoSchedulerUp(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate, 1)
	stop := f.AddScheduler()
	f.Define(gateFlow(1))
	f.Define(`{name: middle, start: a, nodes: {a: {type: workflow, workflow: gated}}}`)
	id := f.Begin(f.Define(`{name: top, start: a, nodes: {a: {type: workflow, workflow: middle}}}`), nil)
	only(t, f, f.Inspector().ListPendingTasks, tasks.DefaultQueue)
	stop()
	stridetest.Must(f.Cancel(t.Context(), id, client.Cancellation{}))(t)
	f.AddWorker(worker.Config{Actions: []tasks.Handler{calls.handler()}})
	redistest.Eventually(t, "the worker has dropped the task", func() bool {
		return processed(f, tasks.DefaultQueue) == 1
	})
	f.AddScheduler()
	if f.RequireTidy(); len(calls) > 0 {
		t.Error("the call was made")
	}
}

func TestAForkDoesNotStartAChildAgain(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	f.Define(echoFlow)
	id := f.Begin(f.Define(`{name: top, start: a, nodes: {a: {type: workflow, workflow: echo}}}`), nil)
	f.Require(id, flow.Completed)
	if _, err := f.Fork(t.Context(), id, client.Forking{Superstep: 1}); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("got %v", err)
	}
}

func TestTheFirstBranchToFinishWinsARace(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate, 1)
	f.AddWorker(worker.Config{Actions: []tasks.Handler{calls.handler()}})
	id, e := f.Begin(f.Define(`
name: race
start: split
nodes:
  split: {type: parallel, branches: [slow, fast], merge: join}
  slow: {type: action, action: gate, set: {won: slow}}
  fast: {type: action, action: echo, set: {won: fast}}
  join: {type: merge, wait: any}`), nil), open(t, f)
	serveOne(t, f, e, tasks.SchedulerQueue)
	only(t, f, f.Inspector().ListPendingTasks, tasks.SchedulerQueue) // no scheduler is up to promote one that is held
	f.AddScheduler()
	if run := f.Require(id, flow.Completed); string(run.Vars["won"]) != `"fast"` {
		t.Errorf("got %s", run.Output)
	}
}

func TestALateSignalDoesNotBeatItsDeadline(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	id := f.Begin(f.Define(`{name: late, start: a, nodes: {a: {type: signal, deadline: {after: 1ms, to: b}}, b: {type: end, status: failed}}}`), nil)
	serveOne(t, f, open(t, f), tasks.SchedulerQueue)
	due := f.Require(id, flow.Waiting).WaitingOn[0].Until
	redistest.Eventually(t, "the deadline passes", func() bool { return time.Now().After(*due) })
	check(t, f.Signal(t.Context(), id, "a", client.Signalling{}))
	f.AddScheduler()
	if run := stridetest.Must(f.Result(f.Context(), id))(t); run.Status != flow.Failed {
		t.Errorf("got %s", run.Status)
	}
}
