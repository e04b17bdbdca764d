package engine_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

func requireInvalid(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, flow.ErrInvalid) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want a refusal with %q", err, cause)
	}
}

// refusedAsTask requires that a plain Asynq start is archived for a cause.
func refusedAsTask(t *testing.T, f *stridetest.Fleet, payload, cause string, options ...asynq.Option) {
	t.Helper()
	plain := asynq.NewClientFromRedisClient(f.Redis.Client())
	stridetest.Must(plain.Enqueue(asynq.NewTask("stride:start", []byte(payload)), append(options, asynq.Queue(tasks.SchedulerQueue))...))(t)
	if got := only(t, f, f.Inspector().ListArchivedTasks, tasks.SchedulerQueue).LastErr; !strings.Contains(got, cause) {
		t.Errorf("got %q, want %q", got, cause)
	}
}

// tickAt has the schedule of "job" take its tick for New Year, and whatever else is due.
func tickAt(t *testing.T, f *stridetest.Fleet, e *engine.Engine, year int) {
	t.Helper()
	at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	check(t, f.Redis.Client().ZAdd(t.Context(), redisx.Prefix+"ticks", redis.Z{Member: "job", Score: float64(at.Unix())}).Err())
	stridetest.Must(e.Tick(t.Context(), f.Logger()))(t)
}

func TestTheIDsOfTicksAreReserved(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	source := f.Begin(f.Define(scheduled("")), nil)
	for _, id := range []string{"payroll@2099-01-28T05:00:00Z", "payroll@2099-01-28T05:00:00Z.2", "工资@2099-01-28T05:00:00Z"} {
		_, err := f.Start(t.Context(), "job", nil, client.WithID(id))
		requireInvalid(t, err, "reserved")
		_, err = f.Fork(t.Context(), source, client.Forking{ID: id})
		requireInvalid(t, err, "reserved")
	}
	refusedAsTask(t, f, `{"workflow":"job"}`, "reserved", asynq.TaskID("payroll@2099-01-28T05:00:00Z"))
	for _, id := range []string{"ann@example.com", "report@2099-01-28", "payroll/2099-01-28T05:00:00Z"} {
		stridetest.Must(f.Start(t.Context(), "job", nil, client.WithID(id)))(t)
	}
}

func TestAStoredRunUnderATicksIDStopsNoSchedule(t *testing.T) {
	t.Parallel()
	const id = "job@2020-01-01T00:00:00Z"
	for name, squatter := range map[string]engine.Start{
		"of another workflow": {Start: tasks.Start{Workflow: "leave", ID: id}},
		"of a person":         {Start: tasks.Start{Workflow: "job", ID: id}, Starter: "eve"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := stridetest.New(t)
			e := open(t, f)
			f.Define(`{name: leave, start: wait, nodes: {wait: {type: signal}}}`)
			f.Define(scheduled(`schedule: {cron: "0 0 1 1 *", overlap: skip},`))
			check(t, e.StartUnchecked(t.Context(), squatter))
			if _, created, err := e.Start(t.Context(), squatter); created || err != nil {
				t.Errorf("its start was repeated with %v, %v", created, err)
			}

			tickAt(t, f, e, 2020)
			tickAt(t, f, e, 2020) // as a second scheduler would
			if runs := tickRuns(t, f); len(runs) != 2 || stridetest.Must(f.Run(t.Context(), id+".2"))(t).Workflow != "job" {
				t.Fatalf("got %v", runs)
			}

			// The first release would have taken it for the last tick's run.
			check(t, f.Redis.Client().HSet(t.Context(), redisx.Prefix+"last_tick", "job", id).Err())
			tickAt(t, f, e, 2021)
			stridetest.Must(f.Run(t.Context(), "job@2021-01-01T00:00:00Z"))(t)
		})
	}
}

func TestForksAndPlainStartsSupplyNoUndeclaredMember(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	f.Define(`{name: job, input: {properties: {amount: {}}}, start: price, nodes: {
		price: {type: action, action: echo, set: {fee: 1}, next: wait}, wait: {type: signal, set: {waived: true}}}}`)
	refusedAsTask(t, f, `{"workflow":"job","input":{"waived":true}}`, "/waived: a node sets")

	source := f.Require(f.Begin("job", nil), flow.Waiting)
	fork := func(superstep int, vars string) error {
		_, err := f.Fork(t.Context(), source.ID, client.Forking{Superstep: superstep, Vars: json.RawMessage(vars)})
		return err
	}
	requireInvalid(t, fork(0, `{"fee":0}`), "/fee: a node sets")
	requireInvalid(t, fork(1, `{"waived":true}`), "/waived: a node sets")
	requireInvalid(t, fork(1, `{"amuont":1}`), "/amuont: not declared")
	check(t, fork(1, `{"fee":0,"amount":1}`))
}

func TestWhatOnlyTheFirstReleaseWouldPublishStillRuns(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	e := open(t, f)
	w := stridetest.Must(flow.Parse([]byte(scheduled(`schedule: {cron: "0 0 0 ? 1 0-6", input: {to: "@example.com", extra: 1}},
		input: {properties: {to: {format: email}}},`))))(t)
	_, err := f.Publish(t.Context(), w)
	requireInvalid(t, err, "Quartz")

	stridetest.Must(e.Store.Definitions.Publish(t.Context(), graph.Of(w)))(t)
	tickAt(t, f, open(t, f), 2020) // an engine that must compile what Redis holds
	if got := stridetest.Must(f.Run(t.Context(), "job@2020-01-01T00:00:00Z"))(t).Vars; len(got) != 2 {
		t.Errorf("got %s", got)
	}
	if _, _, err := f.Workflow(t.Context(), "job", 0); err != nil {
		t.Error(err)
	}
	_, err = f.Start(t.Context(), "job", json.RawMessage(`{"extra":1}`))
	requireInvalid(t, err, "/extra: not declared")
}
