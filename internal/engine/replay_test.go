package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/randflow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// requireReplay compares a run's records in Redis with those that its history gives.
func requireReplay(t *testing.T, f *stridetest.Fleet, id string) {
	t.Helper()
	stored := stridetest.Must(f.Redis.Client().HGetAll(t.Context(), f.PrefixOf(id)+"run:"+id).Result())(t)
	var seq int
	stridetest.Must(fmt.Sscan(stored["_version"], &seq))(t)
	maps.DeleteFunc(stored, func(field, _ string) bool { return strings.HasPrefix(field, "_") })

	var fetch step.Fetch
	if !strings.HasSuffix(stored[step.HeadField], "\n") { // with a fetch, the replay is spread too
		fetch = func(fields []string) ([][]byte, error) { return make([][]byte, len(fields)), nil }
	}
	state := stridetest.Must(step.Open("", map[string][]byte{}, fetch))(t)
	check(t, step.Replay(state, f.History(id)[:seq]))
	replayed := map[string]string{}
	for _, record := range stridetest.Must(state.Changes())(t).Put {
		replayed[record.Field] = string(record.Data)
	}
	if !maps.Equal(stored, replayed) {
		t.Fatalf("stored %v\nreplayed %v", stored, replayed)
	}
}

func TestReplayGivesWhatRedisHolds(t *testing.T) {
	for _, inline := range []bool{true, false} {
		t.Run(fmt.Sprint("inline=", inline), func(t *testing.T) {
			t.Parallel()
			f := stridetest.New(t)
			f.DisableInline = !inline
			for range 2 {
				f.AddScheduler()
				f.AddWorker(worker.Config{Actions: []tasks.Handler{randflow.Flaky()}})
			}
			var ids []string
			for seed := range uint64(30) {
				published := stridetest.Must(f.Publish(t.Context(), randflow.New(seed, randflow.Options{Races: true, Faults: true})))(t)
				ids = append(ids, f.Begin(published.Name, flow.Values{"n": seed}))
			}
			for _, id := range ids {
				for done := false; !done; {
					run := stridetest.Must(f.Wait(f.Context(), id))(t)
					requireReplay(t, f, id)
					done = run.Status.Final()
					unblock(t, f, &run)
				}
			}
			f.RequireTidy()
		})
	}
}

// unblock may find that a race has settled a wait since the run was read.
func unblock(t *testing.T, f *stridetest.Fleet, run *flow.Run) {
	for _, wait := range run.WaitingOn {
		var err error
		switch wait.Kind {
		case flow.WaitApproval:
			err = f.Approve(t.Context(), wait.ID, flow.Decision{Actor: flow.Actor{Name: randflow.Approver}})
		case flow.WaitIncident:
			_, err = f.Retry(t.Context(), run.ID, client.Retrying{Incident: wait.ID, Vars: flow.Values{"mended": 7}})
		}
		if !errors.Is(err, flow.ErrConflict) {
			check(t, err)
		}
	}
}

func TestALargeRunIsLoadedInParts(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`
name: wide
start: split
nodes:
  split: {type: parallel, each: "${lists.range(2500)}", as: i, branch: double, merge: join}
  double: {type: action, action: echo, with: {v: "${i * factor}"}, set: {v: "${result.v}"}}
  join: {type: merge, collect: {all: "${v}"}, next: done}
  done: {type: end, output: "${[sum(all), all[2499], size(ballast)]}"}`), flow.Values{"factor": 2, "ballast": strings.Repeat("x", 1<<20)})
	if run := f.Require(id, flow.Completed); string(run.Output) != "[6247500,4998,1048576]" {
		t.Errorf("got %s", run.Output)
	}
	requireReplay(t, f, id)
	f.RequireTidy()
}

// go-redis sends a command again when its reply is lost.
func TestACommitThatIsSentTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	ctx, e := context.Background(), open(t, f)
	id := f.Begin(f.Define(echoFlow), nil)
	state, _, err := e.Store.Runs.Load(ctx, store.Loading{Run: id})
	check(t, err)
	plan := stridetest.Must(step.Step(graph.Of(stridetest.Must(flow.Parse([]byte(echoFlow)))(t)), state, step.Cancel{}, e.Store.Now(ctx)))(t)
	commit := store.Commit{State: state, Plan: &plan, Token: "mine"}
	check(t, e.Commit(ctx, commit))
	check(t, e.Commit(ctx, commit))
	commit.Token = "another's"
	if err := e.Commit(ctx, commit); !errors.Is(err, store.ErrRace) || len(f.History(id, flow.RunEnded)) != 1 {
		t.Errorf("another writer's commit gave %v", err)
	}
}

func TestACallIsNotLostWithTheReplyOfTheCommitThatKeptIt(t *testing.T) {
	t.Parallel()
	f, calls := stridetest.New(t), make(gate)
	f.AddScheduler()
	e := open(t, f)
	e.Store.Pool.AddHook(resendKeeping{})
	server := engine.Server{Engine: e, Inline: true, Executor: stridetest.Must(exec.New(calls.handler()))(t)}
	server.ServerConfig = asynqx.ServerConfig{Queues: map[string]int{tasks.DefaultQueue: 1}, Concurrency: 1, Logger: f.Logger()}
	served := make(chan error)
	go func() { served <- server.Serve(t.Context(), nil) }()
	t.Cleanup(func() { check(t, <-served) })

	id := f.Begin(f.Define(`
name: kept
start: a
nodes:
  a: {type: action, action: echo, next: b}
  b: {type: action, action: gate, retry: {attempts: 1}}`), nil)
	go func() { (<-calls).answer <- "" }()
	f.Require(id, flow.Completed)
}

// resendKeeping does what go-redis does after a lost reply.
type resendKeeping struct{}

func (resendKeeping) DialHook(next redis.DialHook) redis.DialHook { return next }

func (resendKeeping) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (resendKeeping) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if script, ok := cmd.(*redis.Cmd); ok && fmt.Sprint(script.Val()) == "[kept]" {
			return next(ctx, cmd)
		}
		return err
	}
}
