package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

type lister func(queue string, options ...asynq.ListOption) ([]*asynq.TaskInfo, error)

// only waits until a list holds exactly one task.
func only(t *testing.T, f *stridetest.Fleet, list lister, queue string) *asynq.TaskInfo {
	t.Helper()
	var found []*asynq.TaskInfo
	redistest.Eventually(t, "there is one such task in "+queue, func() bool {
		found = nil
		for _, name := range f.Queues(queue) {
			some, _ := list(name) // Asynq may not know the queue yet
			found = append(found, some...)
		}
		return len(found) == 1
	})
	return found[0]
}

// processed counts the tasks that Asynq has acknowledged.
func processed(f *stridetest.Fleet, queue string) (count int) {
	for _, name := range f.Queues(queue) {
		if info, err := f.Inspector().GetQueueInfo(name); err == nil {
			count += info.ProcessedTotal
		}
	}
	return count
}

// register tells Asynq of queues, as a scheduler would.
func register(t *testing.T, f *stridetest.Fleet, queues ...string) {
	for _, queue := range queues {
		check(t, f.Redis.Client().SAdd(t.Context(), "asynq:queues", f.Queues(queue)).Err())
	}
}

func open(t *testing.T, f *stridetest.Fleet) *engine.Engine {
	e := stridetest.Must(engine.Open(t.Context(), f.Redis.URL()))(t)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Nothing serves the queues but the test, which looks at each task before it lets it run.
func TestEachNodeExecutionIsAnAsynqTask(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	inspector := f.Inspector()
	id := f.Begin(f.Define(`
name: tour
start: check
nodes:
  check: {type: condition, next: [{when: "true", to: split}]}
  split: {type: parallel, branches: [work], merge: join}
  work: {type: action, action: echo, queue: heavy}
  join: {type: merge, next: ask}
  ask: {type: approval, assignees: ["user:ann"], next: nap}
  nap: {type: timer, after: 1h, next: done}
  done: {type: end}`), nil)

	const control, heavy = tasks.SchedulerQueue, "stride.heavy"
	seen := func(task *asynq.TaskInfo, node, kind string) {
		t.Helper()
		var payload struct{ Workflow, Run, Node string }
		check(t, json.Unmarshal(task.Payload, &payload))
		if task.Type != "stride:"+kind || payload != (struct{ Workflow, Run, Node string }{"tour", id, node}) {
			t.Fatalf("want %s node %s, got %s %s", kind, node, task.Type, task.Payload)
		}
	}
	e := open(t, f)
	register(t, f, control, heavy)
	for _, want := range [][3]string{
		{"check", "condition", control}, {"split", "parallel", control}, {"work", "action", heavy},
		{"join", "merge", control}, {"ask", "approval", control},
	} {
		seen(only(t, f, inspector.ListPendingTasks, want[2]), want[0], want[1])
		serveOne(t, f, e, want[2])
	}

	check(t, f.Approve(t.Context(), f.Require(id, flow.Waiting).WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "ann"}}))
	timer := only(t, f, inspector.ListScheduledTasks, control)
	seen(timer, "nap", "timer")
	if due := stridetest.Must(f.Run(t.Context(), id))(t).WaitingOn[0].Until; timer.NextProcessAt.Unix() != due.Unix() || time.Until(*due) < 59*time.Minute {
		t.Errorf("the task is due at %v and the timer at %v", timer.NextProcessAt, due)
	}
	stridetest.Must(f.Cancel(t.Context(), id, client.Cancellation{}))(t)
	f.RequireTidy()

	id = f.Begin(f.Define("{name: tour, start: done, nodes: {done: {type: end}}}"), nil)
	seen(only(t, f, inspector.ListPendingTasks, control), "done", "end")
}

func TestAsynqProcessesAsManyTasksAsNodesRan(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`
name: counted
start: a
nodes:
  a: {type: action, action: echo, next: b}
  b: {type: condition, next: c}
  c: {type: timer, after: 30ms, next: d}
  d: {type: action, action: echo, next: e}
  e: {type: end}`), nil)
	f.Require(id, flow.Completed)
	f.RequireTidy()
	for queue, want := range map[string]int{tasks.DefaultQueue: 2, tasks.SchedulerQueue: 3} {
		if got := processed(f, queue); got != want {
			t.Errorf("%s processed %d tasks, want %d", queue, got, want)
		}
	}
}

func TestMeddlingInTheMonitorIsRepaired(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	f.AddScheduler()
	e, inspector := open(t, f), f.Inspector()
	id := f.Begin(f.Define(`
name: meddled
start: work
nodes:
  work: {type: action, action: echo, retry: {attempts: 1}, next: nap}
  nap: {type: timer, after: 1h}`), nil)

	meddle := func(list lister, queue string, with func(queue, id string) error) {
		t.Helper()
		old := only(t, f, list, queue)
		check(t, with(old.Queue, old.ID))
		check(t, e.Repair(t.Context(), id, f.Logger()))
		if again := only(t, f, list, queue); again.ID == old.ID || again.State == asynq.TaskStateScheduled && again.NextProcessAt != old.NextProcessAt {
			t.Fatalf("%+v was replaced by %+v", old, again)
		}
	}
	meddle(inspector.ListPendingTasks, tasks.DefaultQueue, inspector.DeleteTask)
	meddle(inspector.ListPendingTasks, tasks.DefaultQueue, inspector.ArchiveTask)
	f.AddWorker(worker.Config{})
	meddle(inspector.ListScheduledTasks, tasks.SchedulerQueue, inspector.RunTask)
	meddle(inspector.ListScheduledTasks, tasks.SchedulerQueue, inspector.DeleteTask)
	if run := stridetest.Must(f.Run(t.Context(), id))(t); run.Status != flow.Waiting || len(f.History(id, flow.NodeCompleted)) != 1 {
		t.Errorf("got %+v", run)
	}
}

func TestAPendingTaskThatIsInNoQueueIsIssuedAgain(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	f.AddScheduler()
	e, db, name := open(t, f), f.Redis.Client(), f.Define(echoFlow)
	id := f.Begin(name, nil)
	pending := "asynq:{" + f.QueueOf(id, tasks.DefaultQueue) + "}:pending"
	repair := func(lost int) {
		t.Helper()
		claims := stridetest.Must(e.Store.Tasks.LostTasks(t.Context(), id))(t)
		if len(claims) != lost {
			t.Fatalf("lost: %+v", claims)
		}
		check(t, e.Repair(t.Context(), id, f.Logger()))
	}
	repair(0)
	check(t, db.RPop(t.Context(), pending).Err())
	repair(1)

	// A later task is next in the queue.
	redistest.Eventually(t, "the task to be back", func() bool { return db.LLen(t.Context(), pending).Val() == 1 })
	overtaken := db.RPop(t.Context(), pending).Val()
	later := "asynq:{" + f.QueueOf(id, tasks.DefaultQueue) + "}:t:later"
	check(t, db.HSet(t.Context(), later, "pending_since", time.Now().Add(time.Hour).UnixNano()).Err())
	check(t, db.RPush(t.Context(), pending, overtaken, "later").Err())
	repair(0)
	check(t, db.LPop(t.Context(), pending).Err())
	repair(1)

	check(t, db.Del(t.Context(), later).Err())
	f.AddWorker(worker.Config{})
	f.Require(id, flow.Completed)
	f.RequireTidy()
}

func TestASchedulerFindsDeletedTasksByItself(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	f.DisableInline = true
	name, inspector := f.Define(echoFlow), f.Inspector()
	lostNode := f.Begin(name, nil)
	register(t, f, tasks.DefaultQueue, tasks.SchedulerQueue)
	check(t, inspector.DeleteTask(f.QueueOf(lostNode, tasks.DefaultQueue), only(t, f, inspector.ListPendingTasks, tasks.DefaultQueue).ID))
	f.AddWorker(worker.Config{})
	lostDrain := f.Begin(name, nil)
	check(t, inspector.DeleteTask(f.QueueOf(lostDrain, tasks.SchedulerQueue), only(t, f, inspector.ListPendingTasks, tasks.SchedulerQueue).ID))

	f.AddScheduler()
	f.Require(lostNode, flow.Completed)
	f.Require(lostDrain, flow.Completed)
	f.RequireTidy()
}

func TestPlainAsynqStarts(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	f.Define(`{name: w, input: {properties: {n: {type: number}}}, start: a, nodes: {a: {type: end}}}`)
	plain := asynq.NewClientFromRedisClient(f.Redis.Client())
	enqueue := func(payload string) string {
		return stridetest.Must(plain.Enqueue(asynq.NewTask("stride:start", []byte(payload)), asynq.Queue("stride.scheduler")))(t).ID
	}
	completed := func(run flow.Run) bool { return run.Status == flow.Completed }
	enqueue(`{"workflow": "w", "id": "one", "input": {"n": 5.0}}`)
	f.Until("one", "the run completes", completed)
	enqueue("\ufeff{\"input\": {\"n\": 5},\r\n\"id\": \"one\", \"workflow\": \"w\"}")
	f.Until(enqueue(`{"workflow": "w"}`), "a run takes its task's ID", completed)
	f.RequireTidy()

	for payload, reason := range map[string]string{
		`{"workflow": "w", "id": "one", "input": {"n": 6}}`: "another input",
		`{"workflow": "w", "input": {"n": "x"}}`:            "/n: got string",
		`{"workflow": "nope"}`:                              `"nope" not found`,
		`{"workflow": "w", "ID": "x"}`:                      `unknown field "ID"`,
		`{"workflow": "w", "id": "a~b"}`:                    "invalid id",
		`workflow: w`:                                       "invalid start",
		fmt.Sprintf(`{"workflow": "w", "input": {"s": %q}}`, strings.Repeat("x", 5<<20)): "4 MiB",
	} {
		id := enqueue(payload)
		if task := only(t, f, f.Inspector().ListArchivedTasks, tasks.SchedulerQueue); !strings.Contains(task.LastErr, reason) {
			t.Errorf("%.60s was archived with %q", payload, task.LastErr)
		}
		check(t, f.Inspector().DeleteTask(tasks.SchedulerQueue, id))
	}
	if runs := stridetest.Must(f.Runs(t.Context(), client.RunFilter{}))(t); len(runs.Items) != 2 {
		t.Errorf("there are %d runs", len(runs.Items))
	}
}

// serveOne runs a server until it has handled one task.
func serveOne(t *testing.T, f *stridetest.Fleet, e *engine.Engine, name string) {
	server := engine.Server{Engine: e, Inline: true, Executor: stridetest.Must(exec.New())(t)}
	server.ServerConfig = asynqx.ServerConfig{Queues: map[string]int{name: 1}, Concurrency: 1, Logger: f.Logger()}
	check(t, server.ServeOne(t.Context()))
}

func TestAnEndlessLoopSharesItsWorkerAndStopsAtAPausedQueue(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	f.AddWorker(worker.Config{Concurrency: 1})
	loop := f.Begin(f.Define(`{name: loop, start: a, nodes: {a: {type: action, action: echo, next: a}}}`), nil)
	f.Until(loop, "the loop runs", func(run flow.Run) bool { return run.Superstep > 3 })
	f.Require(f.Begin(f.Define(echoFlow), nil), flow.Completed)

	check(t, f.Inspector().PauseQueue(f.QueueOf(loop, tasks.DefaultQueue)))
	only(t, f, f.Inspector().ListPendingTasks, tasks.DefaultQueue)
	requireReplay(t, f, loop)
	paused := stridetest.Must(f.Run(t.Context(), loop))(t)
	check(t, f.Inspector().UnpauseQueue(f.QueueOf(loop, tasks.DefaultQueue)))
	f.Until(loop, "the loop goes on", func(run flow.Run) bool { return run.Superstep > paused.Superstep })
	stridetest.Must(f.Cancel(t.Context(), loop, client.Cancellation{}))(t)
	if failed := f.History(loop, flow.NodeFailed); len(failed) > 0 {
		t.Errorf("got %+v", failed)
	}
}
