package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// twoFaults blocks at a, and once that is skipped at b.
const twoFaults = `{name: w, start: a, nodes: {
  a: {type: action, action: echo, with: "${first}", next: b},
  b: {type: action, action: echo, with: "${second}"}}}`

func beginMany(t testing.TB, f *stridetest.Fleet, workflow string, n int) {
	var starts errgroup.Group
	starts.SetLimit(32)
	for i := range n {
		starts.Go(func() error {
			_, err := f.Start(t.Context(), workflow, map[string]int{"i": i}, client.WithID(fmt.Sprint(workflow, i)))
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}
}

// untilGroups waits for groups that read "count node".
func untilGroups(t *testing.T, f *stridetest.Fleet, want ...string) (groups []flow.IncidentGroup) {
	t.Helper()
	redistest.Eventually(t, fmt.Sprint("the incidents ", want), func() bool {
		var got []string
		groups = stridetest.Must(f.Incidents(t.Context(), "", client.Paging{}))(t).Items
		for _, g := range groups {
			got = append(got, fmt.Sprint(g.Count, " ", g.Node))
		}
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
	return groups
}

func untilDone(t *testing.T, f *stridetest.Fleet, id string) (b flow.Batch) {
	t.Helper()
	redistest.Eventually(t, "the batch to be done", func() bool {
		b = stridetest.Must(f.Batch(t.Context(), id))(t)
		return b.Status == flow.BatchDone
	})
	return b
}

func startBatch(t *testing.T, f *stridetest.Fleet, how client.Batching) flow.Batch {
	t.Helper()
	return stridetest.Must(f.StartBatch(t.Context(), how))(t)
}

// outage is an action that fails until it is mended.
type outage struct {
	permanent bool // which keeps the breaker shut
	mended    atomic.Bool
	succeeded atomic.Int64
}

func (o *outage) action() tasks.Handler {
	return tasks.Define[int, bool]("ship").Handle(func(_ context.Context, order int) (bool, error) {
		if !o.mended.Load() {
			err := fmt.Errorf("no stock for order %d", order)
			if o.permanent {
				err = tasks.Permanent(err)
			}
			return false, err
		}
		o.succeeded.Add(1)
		return true, nil
	})
}

const shipping = `{name: s, start: ship, nodes: {ship: {type: action, action: ship, with: "${i}", retry: {attempts: %d, backoff: 1ms}}}}`

func TestRetriesRunOutTheCauseIsFixedAndAnOperatorRetries(t *testing.T) {
	var o outage
	f := stridetest.Running(t, o.action())
	id := f.Begin(f.Define(fmt.Sprintf(shipping, 2)), map[string]int{"i": 1})
	f.Require(id, flow.Blocked)
	only(t, f, f.Inspector().ListArchivedTasks, tasks.DefaultQueue)
	o.mended.Store(true)
	stridetest.Must(f.Retry(t.Context(), id, client.Retrying{}))(t)
	f.Require(id, flow.Completed)
	untilGroups(t, f)
}

func TestMoreRunsBlockThanAsynqsArchiveKeeps(t *testing.T) {
	const runs = 10_050
	o, f := outage{permanent: true}, stridetest.New(t)
	f.AddScheduler()
	var working errgroup.Group
	t.Cleanup(func() { check(t, working.Wait()) })
	working.Go(func() error { // the fleet's would log each failure
		return worker.Run(t.Context(), worker.Config{RedisURL: f.Redis.URL(), Actions: []tasks.Handler{o.action()}, Logger: slog.New(slog.DiscardHandler)})
	})
	beginMany(t, f, f.Define(fmt.Sprintf(shipping, 1)), runs)
	group := untilGroups(t, f, "10050 ship")[0]
	listed := 0
	for paging, first := (client.Paging{Limit: client.MaxLimit}), true; first || paging.Cursor != ""; first = false {
		page := stridetest.Must(f.Runs(t.Context(), client.RunFilter{Status: flow.Blocked, Paging: paging}))(t)
		listed, paging.Cursor = listed+len(page.Items), page.Next
	}
	o.mended.Store(true)
	b := untilDone(t, f, startBatch(t, f, client.Batching{Op: flow.BatchRetry, Filter: flow.Filter{Cause: group.Cause}, Rate: 10_000}).ID)
	redistest.Eventually(t, "every call to succeed", func() bool { return o.succeeded.Load() == runs })
	if untilGroups(t, f); listed != runs || b.Done != runs || b.Unmatched != 0 {
		t.Errorf("listed %d; %+v", listed, b)
	}
}

func TestCausesAreToldApartUntilThereAreTooMany(t *testing.T) {
	f := stridetest.Running(t, tasks.Define[string, bool]("fail").Handle(func(_ context.Context, message string) (bool, error) {
		return false, tasks.Permanent(errors.New(message))
	}))
	f.Define(`{name: w, start: a, nodes: {a: {type: action, action: fail, with: "${message}"}}}`)
	for _, message := range []string{"card 12 has expired", "the bank is shut", "card 34 has expired"} {
		f.Require(f.Begin("w", map[string]string{"message": message}), flow.Blocked)
	}
	if g := untilGroups(t, f, "2 a", "1 a")[0]; !strings.HasSuffix(g.Message, "has expired") || !strings.HasPrefix(g.Cause, "error:") || g.Version != 1 {
		t.Errorf("%+v", g)
	}
	first := stridetest.Must(f.Incidents(t.Context(), "w", client.Paging{Limit: 1}))(t)
	if last := stridetest.Must(f.Incidents(t.Context(), "w", client.Paging{Limit: 1, Cursor: first.Next}))(t); last.Items[0].Count != 1 || last.Next != "" {
		t.Errorf("%+v", last)
	}
	for name := range strings.FieldsSeq("a b c d e f g h i j k l") {
		f.Begin("w", map[string]string{"message": "no customer " + name})
	}
	cause := untilGroups(t, f, "15 a")[0].Cause
	if b := startBatch(t, f, client.Batching{Op: flow.BatchCancel, Filter: flow.Filter{Cause: cause}, DryRun: true}); cause != "error" || b.Total != 15 {
		t.Errorf("%s: %+v", cause, b)
	}
}

func TestBatchActsOnceOnTheRunsThatMatchedWhenItBegan(t *testing.T) {
	f := stridetest.New(t)
	f.AddWorker(worker.Config{})
	beginMany(t, f, f.Define(twoFaults), 5)
	how := client.Batching{ID: "b", Op: flow.BatchSkip, Filter: flow.Filter{Workflow: "w"}}
	startBatch(t, f, how)
	f.Begin("w", nil)
	stridetest.Must(f.Skip(t.Context(), "w0", client.Skipping{}))(t)

	// A scheduler that dies before it counts leaves the batch as it was.
	redis, ctx := f.Redis.Client(), t.Context()
	keys := append(stridetest.Must(f.Redis.Keys(redisx.Prefix+"batch_runs:*"))(t), redisx.Prefix+"batch:b", redisx.Prefix+"batches")
	for _, key := range keys {
		check(t, redis.Copy(ctx, key, "saved "+key, 0, false).Err())
	}
	for range 2 {
		stop := f.AddScheduler()
		if b := untilDone(t, f, "b"); b.Total != 5 || b.Done != 5 || b.Unmatched != 1 {
			t.Errorf("%+v", b)
		}
		untilGroups(t, f, "5 b", "1 a")
		if again := startBatch(t, f, how); again.Status != flow.BatchDone {
			t.Errorf("sent again: %+v", again)
		}
		if left := stridetest.Must(f.Redis.Keys(redisx.Prefix + "batch*"))(t); len(left) != 1 || redis.TTL(ctx, left[0]).Val() < 24*time.Hour {
			t.Errorf("left %q", left)
		}
		stop()
		for _, key := range keys {
			check(t, redis.Copy(ctx, "saved "+key, key, 0, true).Err())
		}
	}
	how.Op = flow.BatchCancel
	if _, err := f.StartBatch(ctx, how); !errors.Is(err, flow.ErrConflict) {
		t.Errorf("another batch with the ID: %v", err)
	}
}

func TestBatchKeepsToItsRateOutlivesItsSchedulerAndStops(t *testing.T) {
	f := stridetest.New(t)
	stop := f.AddScheduler()
	beginMany(t, f, f.Define(twoFaults), 300)
	began := time.Now()
	b := startBatch(t, f, client.Batching{Op: flow.BatchRetry, Filter: flow.Filter{Node: "a"}, Rate: 4})
	reaches := func(done int) {
		redistest.Eventually(t, "progress", func() bool {
			b = stridetest.Must(f.Batch(t.Context(), b.ID))(t)
			return b.Done >= done
		})
	}
	reaches(1)
	stop()
	f.AddScheduler()
	reaches(b.Done + 3)
	if b = stridetest.Must(f.StopBatch(t.Context(), b.ID))(t); b.Status != flow.BatchStopped || float64(b.Done) > 1+4*time.Since(began).Seconds() {
		t.Errorf("after %v: %+v", time.Since(began), b)
	}
	if running := stridetest.Must(f.Batches(t.Context()))(t); len(running) > 0 {
		t.Errorf("%+v", running)
	}
}

func TestReplayAndForkFollowARunToItsNewVersion(t *testing.T) {
	const source = `{name: w, start: a, nodes: {
  a: {type: action, action: echo, next: b},
  b: {type: condition, set: {x: "${%s}"}, next: %s}, %[2]s: {type: action, action: echo, next: z}, z: {type: end, output: %[2]s}}}`
	f := stridetest.Running(t)
	id := f.Begin(f.Define(fmt.Sprintf(source, "typo", "old")), nil)
	f.Require(id, flow.Blocked)
	f.Define(fmt.Sprintf(source, "1", "new"))
	f.Define(fmt.Sprintf(source, "2", "newest"))
	if _, err := f.Retry(t.Context(), id, client.Retrying{Version: 9}); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("an unknown version: %v", err)
	}
	stridetest.Must(f.Retry(t.Context(), id, client.Retrying{Version: 2}))(t)
	ended := f.Require(id, flow.Completed)
	requireReplay(t, f, id)

	early := stridetest.Must(f.Fork(t.Context(), id, client.Forking{Superstep: 1}))(t)
	late := stridetest.Must(f.Fork(t.Context(), id, client.Forking{Superstep: ended.Superstep - 1}))(t)
	if run := f.Require(late.ID, flow.Completed); run.Version != 2 || string(run.Output) != `"new"` || f.Require(early.ID, flow.Blocked).Version != 1 {
		t.Errorf("%+v", run)
	}
	requireReplay(t, f, late.ID)
}

func BenchmarkIncidentsOf100000Runs(b *testing.B) {
	f := stridetest.New(b)
	beginMany(b, f, f.Define(twoFaults), 100_000)
	for b.Loop() {
		if page := stridetest.Must(f.Incidents(b.Context(), "", client.Paging{}))(b); page.Items[0].Count != 100_000 {
			b.Fatal(page)
		}
	}
}
