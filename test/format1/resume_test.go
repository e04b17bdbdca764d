package format1

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

var update = flag.Bool("update", false, "make the fixture anew")

// parked is a run of a workflow of the same name, whose first node is "a".
type parked struct {
	id, nodes string
	waits     flow.WaitKind
	park      act // brings it to its wait, if it does not get there alone
	resume    act // the same, for its end
	output    string
}

type act func(t *testing.T, f *stridetest.Fleet, run flow.Run) error

var manager = flow.Decision{Actor: flow.Actor{Name: "alice", Groups: []string{"managers"}}}

const (
	ask = `{type: approval, assignees: ["group:managers"], deadline: {after: 36500d, to: z}, set: {by: "${result.actor}"}`
	end = `, z: {type: end, output: "${by}"}`
	pay = `type: action, action: pay, set: {by: "${result}"}, next: z`
)

func approve(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
	run = f.Require(run.ID, flow.Waiting)
	if wait := run.WaitingOn[0]; wait.Kind == flow.WaitChild {
		run = f.Require(wait.ID, flow.Waiting)
	}
	return f.Approve(t.Context(), run.WaitingOn[0].ID, manager)
}

func errorOf[T any](_ T, err error) error { return err }

// The waits that end by themselves come last, so that none has ended when the processes stop.
var runs = []parked{
	{id: "approval", nodes: `a: ` + ask + `, next: z}` + end, waits: flow.WaitApproval, resume: approve, output: `"alice"`},
	{id: "spread", nodes: `a: {type: condition, set: {long: "${lists.range(1000)}"}, next: b}, b: ` + ask + `, next: z}` + end,
		waits: flow.WaitApproval, resume: approve, output: `"alice"`},
	{id: "child", nodes: `a: {type: workflow, workflow: approval, set: {by: "${result}"}, next: z}` + end, waits: flow.WaitChild, resume: approve, output: `"alice"`,
		park: func(_ *testing.T, f *stridetest.Fleet, run flow.Run) error {
			f.Require(run.ID, flow.Waiting)
			return nil
		}},
	{id: "merge", waits: flow.WaitApproval, resume: approve, output: `["before","alice"]`,
		nodes: `a: {type: parallel, branches: [b, c], merge: m}, b: {type: action, action: era, set: {era: "${result}"}},
			c: {type: approval, assignees: ["group:managers"], set: {by: "${result.actor}"}}, m: {type: merge, next: z}, z: {type: end, output: ["${era}", "${by}"]}`},
	{id: "signal", nodes: `a: {type: signal, set: {by: "${result}"}, next: z}` + end, waits: flow.WaitSignal, output: `"bob"`,
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			return f.Signal(t.Context(), run.ID, "a", client.Signalling{Body: "bob"})
		}},
	{id: "callback", nodes: `a: {type: action, action: later, set: {by: "${result}"}, next: z}` + end, waits: flow.WaitCallback, output: `"carol"`,
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			var token string
			err := json.Unmarshal(f.History(run.ID, flow.Output)[0].Value, &token)
			return errors.Join(err, f.Finish(t.Context(), token, client.Finishing{Result: "carol"}))
		}},
	{id: "incident", nodes: `a: {retry: {attempts: 1}, ` + pay + `}` + end, waits: flow.WaitIncident, output: `"paid"`,
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			return errorOf(f.Retry(t.Context(), run.ID, client.Retrying{}))
		}},
	{id: "returned", nodes: `a: ` + ask + `, next: z}` + end, waits: flow.WaitResubmit, output: `"alice"`,
		park: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			return f.Decide(t.Context(), f.Require(run.ID, flow.Waiting).WaitingOn[0].ID, flow.Return, flow.Decision{Actor: manager.Actor, Comment: "Why?"})
		},
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			_, err := f.Resubmit(t.Context(), run.ID, client.Resubmitting{Actor: flow.Actor{Name: "dave"}})
			return errors.Join(err, approve(t, f, run))
		}},
	{id: "paused", nodes: `a: ` + ask + `, next: z}` + end, waits: flow.WaitResume, output: `"alice"`,
		park: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			approval := f.Require(run.ID, flow.Waiting).WaitingOn[0].ID
			return errors.Join(errorOf(f.Pause(t.Context(), run.ID, "erin")), f.Approve(t.Context(), approval, manager))
		},
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			return errorOf(f.Resume(t.Context(), run.ID, "erin"))
		}},
	{id: "compensation", waits: flow.WaitIncident, output: `"undone"`,
		nodes: `a: {type: action, action: echo, compensate: {action: pay, retry: {attempts: 1}}, next: z}, z: {type: end, status: rejected, output: undone}`,
		resume: func(t *testing.T, f *stridetest.Fleet, run flow.Run) error {
			return errorOf(f.Retry(t.Context(), run.ID, client.Retrying{}))
		}},
	{id: "task", nodes: `a: {queue: unserved, ` + pay + `}` + end, waits: flow.WaitTask, output: `"paid"`},
	{id: "breaker", nodes: `a: {type: action, action: held, set: {by: "${result}"}, next: z}` + end, waits: flow.WaitRetry, output: `"after"`,
		resume: func(t *testing.T, f *stridetest.Fleet, _ flow.Run) error {
			return errorOf(f.SetBreaker(t.Context(), "held", flow.Automatic))
		}},
	{id: "retry", nodes: `a: {retry: {backoff: 5s}, ` + pay + `}` + end, waits: flow.WaitRetry, output: `"paid"`},
	{id: "timer", nodes: `a: {type: timer, after: 5s, set: {by: clock}, next: z}` + end, waits: flow.WaitTimer, output: `"clock"`},
}

// actions are as they were "before" the fixture was made, or are "after". A
// payment fails with its idempotency key before, and needs the same one after.
func actions(era string, known func(key string) bool) []tasks.Handler {
	define := func(name string, do func(context.Context) (string, error)) tasks.Handler {
		return tasks.Define[struct{}, string](name).Handle(func(ctx context.Context, _ struct{}) (string, error) { return do(ctx) })
	}
	tell := func(context.Context) (string, error) { return era, nil }
	return []tasks.Handler{
		define("era", tell), define("held", tell),
		define("later", func(ctx context.Context) (string, error) {
			if err := tasks.Emit(ctx, tasks.CallbackToken(ctx)); err != nil {
				return "", err
			}
			return "", tasks.Later(100 * 365 * 24 * time.Hour)
		}),
		define("pay", func(ctx context.Context) (string, error) {
			if key := tasks.IdempotencyKey(ctx); !known(key) {
				return "", errors.New(key)
			}
			return "paid", nil
		}),
	}
}

func (p parked) isIn(run flow.Run) bool {
	return len(run.WaitingOn) == 1 && run.WaitingOn[0].Kind == p.waits
}

func makeFixture(t *testing.T) {
	server := redistest.Start(t)
	f := stridetest.On(t, server.Alone())
	stopScheduler, stopWorker := f.AddScheduler(), f.AddWorker(worker.Config{Actions: actions("before", func(string) bool { return false })})
	redistest.Eventually(t, "the worker to start", func() bool { return errorOf(f.SetBreaker(t.Context(), "held", flow.ForceOpen)) == nil })
	for _, p := range runs {
		f.Define(fmt.Sprintf("{name: %s, start: a, nodes: {%s}}", p.id, strings.Join(strings.Fields(p.nodes), " ")))
		started := stridetest.Must(f.Start(t.Context(), p.id, nil, client.WithID(p.id), client.WithStarter("dave")))(t)
		if p.park != nil {
			if err := p.park(t, f, started.Run); err != nil {
				t.Fatalf("%s: %v", p.id, err)
			}
		}
		f.Until(p.id, p.id+" to park", p.isIn)
	}
	stopWorker()
	stopScheduler()
	dump(t, server.Client())
}

func TestRunsParkedInFormat1Resume(t *testing.T) {
	if *update {
		makeFixture(t)
	}
	server := redistest.Start(t)
	restore(t, server.Client())
	f := stridetest.On(t, server.Alone())
	found, keys := map[string]flow.Run{}, []string{}
	for _, p := range runs {
		if found[p.id] = stridetest.Must(f.Run(t.Context(), p.id))(t); !p.isIn(found[p.id]) {
			t.Fatalf("%s should wait for a %s: %+v", p.id, p.waits, found[p.id])
		}
		for _, failed := range f.History(p.id, flow.NodeFailed) {
			keys = append(keys, failed.Error.Message)
		}
	}
	f.AddScheduler()
	f.AddWorker(worker.Config{Actions: actions("after", func(key string) bool { return slices.Contains(keys, key) })})
	f.AddWorker(worker.Config{Queues: map[string]int{"unserved": 1}, Actions: actions("after", func(string) bool { return true })})
	for _, p := range runs {
		if p.resume != nil {
			if err := p.resume(t, f, found[p.id]); err != nil {
				t.Fatalf("%s: %v", p.id, err)
			}
		}
		if run := f.Until(p.id, p.id+" to end", func(run flow.Run) bool { return run.Status.Final() }); string(run.Output) != p.output {
			t.Errorf("%s is %s with %s, want %s", p.id, run.Status, run.Output, p.output)
		}
	}
	f.RequireTidy()
}

func TestANewerFormatIsRefused(t *testing.T) {
	server := redistest.Start(t)
	restore(t, server.Client())
	stridetest.Must(server.Client().HSet(t.Context(), "stride:meta", "format", 2).Result())(t)
	writes := server.Count("rdb_changes_since_last_save")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for name, err := range map[string]error{
		"client":    errorOf(client.Connect(ctx, server.URL())),
		"scheduler": scheduler.Run(ctx, scheduler.Config{RedisURL: server.URL()}),
		"worker":    worker.Run(ctx, worker.Config{RedisURL: server.URL()}),
	} {
		if err == nil || !strings.Contains(err.Error(), "format 2") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if server.Count("rdb_changes_since_last_save") != writes {
		t.Error("something wrote to the newer data")
	}
}
