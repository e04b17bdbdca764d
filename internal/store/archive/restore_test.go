package archive_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
)

const order = `{name: order, start: ask, nodes: {ask: {type: approval, assignees: ["user:alice", "user:bob"], deadline: {after: 1h, to: pay}, next: pay},
  pay: {type: action, action: pay, set: {key: "${result}"}}}}`

// backUp returns what restores Redis as the manual says. That stops the schedulers,
// but leaves workers and clients running.
func (r *rig) backUp() (restore func()) {
	putBack := r.snapshot()
	return func() {
		putBack()
		r.awaitFinding(flow.LevelFail, "may have been restored")
	}
}

func (r *rig) snapshot() (putBack func()) {
	backups := map[string][]byte{}
	for _, server := range r.Redis.Masters() {
		redis := server.Client()
		redistest.Eventually(r.t, "a snapshot", func() bool { return redis.Save(r.Context()).Err() == nil })
		dir := stridetest.Must(redis.ConfigGet(r.Context(), "dir").Result())(r.t)["dir"]
		backups[dir] = stridetest.Must(os.ReadFile(filepath.Join(dir, "dump.rdb")))(r.t)
	}
	return func() {
		r.stopSchedulers()
		r.Redis.Kill()
		for dir, backup := range backups {
			r.is(os.RemoveAll(filepath.Join(dir, "appendonlydir")), nil)
			r.is(os.WriteFile(filepath.Join(dir, "appendonly.aof"), backup, 0o600), nil)
		}
		r.Redis.Restart()
	}
}

func (r *rig) stopSchedulers() {
	for _, stop := range r.stops {
		stop()
	}
}

func (r *rig) approval(run string) string {
	r.t.Helper()
	r.Require(run, flow.Waiting)
	return stridetest.Must(r.Approvals(r.Context(), client.ApprovalFilter{Run: run}))(r.t).Items[0].ID
}

func (r *rig) approve(approval, by string) error {
	return r.reader.Approve(r.Context(), approval, flow.Decision{Actor: flow.Actor{Name: by}})
}

func (r *rig) histories(ids ...string) string {
	r.t.Helper()
	var all [][]flow.Event
	for _, id := range ids {
		all = append(all, stridetest.Must(r.reader.Events(r.Context(), id, client.Paging{}))(r.t).Items)
	}
	return string(stridetest.Must(json.Marshal(all))(r.t))
}

func (r *rig) awaitArchived(id string) {
	r.t.Helper()
	redistest.Eventually(r.t, id+" to be archived", func() bool {
		run, err := r.reader.Run(r.Context(), id)
		return err == nil && run.Status.Final() && !r.inRedis(id)
	})
}

func restoredRunsTakeTheirEndings(r *rig) {
	r.Define(order)
	r.Define(`{name: broken, start: a, nodes: {a: {type: action, action: pay, with: {x: "${1 / zero}"}}}}`)
	r.scheduler(r.archiving())
	r.settle("order", "asking", nil)
	r.settle("order", "undecided", nil)
	r.settle("broken", "blocked", map[string]int{"zero": 0})
	stridetest.Must(r.Start(r.Context(), "pay", nil, client.WithID("queued")))(r.t)
	asking, undecided := r.approval("asking"), r.approval("undecided")
	restore := r.backUp()

	r.addWorker()
	r.is(r.approve(asking, "alice"), nil)
	stridetest.Must(r.Cancel(r.Context(), "blocked", client.Cancellation{}))(r.t)
	r.settle("pay", "later", nil)
	ended := []string{"asking", "blocked", "queued", "later"}
	for _, id := range ended {
		r.awaitArchived(id)
	}
	before := r.histories(ended...)

	restore()
	redistest.Eventually(r.t, "the worker to be refused a task", func() bool {
		return slices.ContainsFunc(r.Redis.Masters(), func(s *redistest.Server) bool { return s.Info("errorstat_BUSY") != "" })
	})
	api := r.scheduler(r.archiving())
	if live := listed(api, "status=waiting"); !slices.Equal(live, []string{"undecided"}) || len(r.keys("list:incidents")) > 0 {
		r.t.Errorf("the runs that wait are %v, or an incident is left", live)
	}
	r.is(r.approve(asking, "bob"), flow.ErrConflict)
	api.Post("/v1/runs", `{"workflow":"pay","id":"later"}`).Want(http.StatusOK, "completed")
	r.is(r.approve(undecided, "bob"), nil)
	r.awaitEmptyRedis()
	r.RequireTidy()
	if after := r.histories(ended...); after != before || r.payments.Load() != 4 {
		r.t.Errorf("after %d payments, the histories are\n%s\nand were\n%s", r.payments.Load(), after, before)
	}
}

func TestARestoredParentHearsOfItsArchivedChild(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(order)
	r.Define(`{name: parent, start: order, nodes: {order: {type: workflow, workflow: order, set: {key: "${result.key}"}, next: hear},
	  hear: {type: signal, signal: go}}}`)
	r.addWorker()
	r.scheduler(r.archiving())
	r.settle("parent", "p", nil)
	approval := r.approval("p~c1")
	restore := r.backUp()
	r.is(r.approve(approval, "alice"), nil)
	r.awaitArchived("p~c1")
	child := stridetest.Must(r.reader.Run(r.Context(), "p~c1"))(t)

	restore()
	r.scheduler(r.archiving())
	parent := r.Until("p", "the parent to go on", func(run flow.Run) bool { return run.Vars["key"] != nil })
	needy := r.Redis.Client().HGet(r.Context(), r.PrefixOf("p")+"run:p", "_needy").Val()
	if string(parent.Vars["key"]) != string(child.Vars["key"]) || r.payments.Load() != 1 || needy != "0" {
		t.Errorf("after %d payments the parent has %s, and counts %q children that need someone", r.payments.Load(), parent.Vars, needy)
	}
}

func TestAFinishedRunsLastCallIsNotMadeAgainAfterARestore(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(`{name: slow, start: slow, nodes: {slow: {type: action, action: slow}}}`)
	called, finish := make(chan struct{}), make(chan struct{})
	r.addWorker(tasks.Define[struct{}, int]("slow").Handle(func(context.Context, struct{}) (int, error) {
		close(called)
		select {
		case <-finish:
		case <-t.Context().Done():
		}
		return 1, nil
	}))
	r.scheduler(r.archiving())
	id := r.Begin("slow", nil)
	<-called
	stridetest.Must(r.Cancel(r.Context(), id, client.Cancellation{}))(t)
	restore := r.backUp()
	close(finish)
	r.awaitArchived(id)
	r.exec("UPDATE stride_runs SET ended = ended - 3600000") // as if the call had outlasted the run by an hour
	before := r.histories(id)

	restore()
	r.scheduler(r.archiving())
	if after := r.histories(id); after != before || r.inRedis(id) {
		t.Errorf("the history is\n%s\nand was\n%s", after, before)
	}
}

func TestARestoreKeepsAReusedIDForItsLaterRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(order)
	r.addWorker()
	r.scheduler(r.archiving())
	r.settle("order", "x", nil)
	approval := r.approval("x")
	restore := r.backUp()
	r.is(r.approve(approval, "alice"), nil)
	r.awaitArchived("x")
	stridetest.Must(r.store().Archive.Expire(r.Context(), -time.Hour))(t)
	r.settle("quick", "x", nil)
	r.awaitArchived("x")

	restore()
	r.scheduler(r.archiving()).Get("/v1/runs/x").Want(http.StatusOK, `"workflow":"quick"`)
	r.awaitEmptyRedis()
}

// historyIsNeverReplaced gives Redis other versions of an archived run, with no restart to give them away.
func historyIsNeverReplaced(r *rig) {
	r.AddScheduler()
	r.settle("quick", "x", nil)
	r.RequireTidy()
	ctx, redis, dumps := r.Context(), r.Redis.Client(), map[string]string{}
	for _, key := range r.keys("run:*", "events:*", "list:*", "ended") {
		dumps[key] = redis.Dump(ctx, key).Val()
	}
	run, events := r.PrefixOf("x")+"run:x", r.PrefixOf("x")+"events:x"
	seq := redis.LLen(ctx, events).Val()
	putBack := func(nodes ...string) {
		for key, dump := range dumps {
			r.is(redis.RestoreReplace(ctx, key, 0, dump).Err(), nil)
		}
		for _, node := range nodes {
			r.is(redis.RPush(ctx, events, `1 1 node.late {"node":"`+node+`"}`).Err(), nil)
		}
		head := strings.Replace(redis.HGet(ctx, run, "head").Val(), fmt.Sprintf(`"seq":%d`, seq), fmt.Sprintf(`"stage":%q,"seq":%d`, fmt.Sprint(nodes), int(seq)+len(nodes)), 1)
		r.is(redis.HSet(ctx, run, "head", head).Err(), nil)
	}
	s := r.store()
	r.is(retire(ctx, s), nil)

	putBack("first", "second")
	r.is(retire(ctx, s), nil)
	r.is(retire(ctx, s), nil)
	r.awaitEmptyRedis()
	longest := r.histories("x")
	if !strings.Contains(longest, "second") {
		r.t.Fatalf("a history that goes on was not archived: %s", longest)
	}

	putBack("first")
	if r.is(retire(ctx, s), nil); r.inRedis("x") || r.histories("x") != longest {
		r.t.Fatalf("an earlier version did not give way: %s", r.histories("x"))
	}

	for _, other := range [][]string{{"other"}, {"first", "other"}, {"first", "other", "longer"}} {
		putBack(other...)
		r.is(retire(ctx, s), flow.ErrConflict)
		if archived := stridetest.Must(s.Archive.ReadArchived(ctx, "x"))(r.t); !r.inRedis("x") || archived.Stage != "[first second]" {
			r.t.Fatalf("with %v, one of two histories is lost", other)
		}
	}
	r.scheduler(r.archiving())
	r.awaitFinding(flow.LevelWarn, `run "x" stays in Redis`)
}

func TestOnlyALongStopOfRedisWaitsForTheArchive(t *testing.T) {
	t.Parallel()
	postgres := archivetest.StartPostgres(t)
	r := newRig(t, stridetest.On(t, redistest.Start(t).Alone()), postgres.NewDatabase(t))
	r.addWorker()
	keeping := scheduler.Keeping{ArchiveURL: r.url}
	r.scheduler(keeping)
	postgres.Crash()
	record, server := r.PrefixOf("")+"archive_check", r.Redis.Masters()[0]
	restart := func() {
		server.Restart()
		redistest.Eventually(t, "Redis to answer", func() bool { return r.Ping(r.Context()) == nil && r.reader.Ping(r.Context()) == nil })
	}
	restart()
	r.settle("pay", "soon", nil)
	redistest.Eventually(t, "the new server to be recorded", func() bool {
		return server.Client().HGet(r.Context(), record, "server").Val() == server.Info("run_id")
	})

	for _, release := range []func(){
		func() { postgres.Start() },
		func() {
			r.is(server.Client().Del(r.Context(), r.PrefixOf("")+"archive").Err(), nil)
			r.scheduler(scheduler.Keeping{})
		},
	} {
		postgres.Crash()
		r.stopSchedulers()
		r.is(server.Client().HIncrBy(r.Context(), record, "at", -time.Hour.Milliseconds()).Err(), nil)
		restart()
		r.scheduler(keeping)
		r.awaitFinding(flow.LevelFail, "may have been restored")
		r.awaitFinding(flow.LevelFail, "check Redis's runs against the archive")
		release()
		redistest.Eventually(t, "runs to go on", func() bool {
			run, err := r.Start(r.Context(), "pay", nil, client.WithWait(time.Minute))
			return err == nil && run.Status == flow.Completed
		})
	}
}
