package archive_test

import (
	"context"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store/archive"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
)

func TestARunStaysWhileItCanBeWrittenTo(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(`{name: slow, start: slow, nodes: {slow: {type: action, action: slow}}}`)
	r.Define(`{name: parent, start: first, nodes: {first: {type: workflow, workflow: quick, next: second}, second: {type: workflow, workflow: slow}}}`)
	called, finish := make(chan struct{}), make(chan struct{})
	r.addWorker(tasks.Define[struct{}, int]("slow").Handle(func(context.Context, struct{}) (int, error) {
		close(called)
		select {
		case <-finish:
		case <-t.Context().Done():
		}
		return 1, nil
	}))
	r.AddScheduler()
	s, id := r.store(), r.Begin("parent", nil)
	<-called
	r.is(retire(r.Context(), s), nil)
	if run := stridetest.Must(r.Run(r.Context(), id))(t); r.inRedis(id+"~c1") || len(run.Children) != 2 {
		t.Fatalf("the first child has not left, or its parent no longer has it: %v", run.Children)
	}

	stridetest.Must(r.Cancel(r.Context(), id, client.Cancellation{}))(t)
	r.Until(id+"~c2", "the child to end", func(run flow.Run) bool { return run.Status.Final() })
	r.is(retire(r.Context(), s), nil)
	if !r.inRedis(id) || !r.inRedis(id+"~c2") {
		t.Fatal("a run has left while its call, or its child's, is under way")
	}

	close(finish)
	r.scheduler(r.archiving())
	r.awaitEmptyRedis()
	events := stridetest.Must(r.reader.Events(r.Context(), id+"~c2", client.Paging{}))(t).Items
	if last := events[len(events)-1]; last.Type != flow.NodeLate {
		t.Errorf("the archived history ends with %s", last.Type)
	}
}

func TestARunThatChangesWhileItIsCopiedStays(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.On(t, redistest.Start(t).Alone()), newSQLite(t)) // one partition, so one batch
	r.AddScheduler()
	for _, id := range []string{"changed", "mailed", "idle"} {
		r.settle("quick", id, nil)
	}
	r.RequireTidy()
	ctx, s, redis := r.Context(), r.store(), r.Redis.Client()
	r.db.SetMaxOpenConns(1)
	only, moved := stridetest.Must(r.db.Conn(ctx))(t), make(chan error)
	go func() { moved <- retire(ctx, s) }()
	redistest.Eventually(t, "the copy to wait for the database", func() bool { return r.db.Stats().WaitCount > 0 })

	changed := r.keys("run:changed")[0]
	r.is(redis.HSet(ctx, changed, "head", redis.HGet(ctx, changed, "head").Val()+" ").Err(), nil)
	r.is(redis.RPush(ctx, strings.Replace(r.keys("run:mailed")[0], "run:", "mail:", 1), "{}").Err(), nil)
	r.is(only.Close(), nil)
	r.is(<-moved, nil)
	if left := r.keys("run:*"); len(left) != 2 || r.inRedis("idle") {
		t.Errorf("Redis has %v", left)
	}
}

// onlyTheLastVersionMoves puts a run back in Redis, as it stands after a crash
// between its copying and its deletion.
func onlyTheLastVersionMoves(r *rig) {
	r.AddScheduler()
	r.settle("quick", "twice", nil)
	r.RequireTidy()
	ctx, redis, dumps := r.Context(), r.Redis.Client(), map[string]string{}
	for _, key := range r.keys("run:*", "events:*", "list:*", "ended") {
		dumps[key] = redis.Dump(ctx, key).Val()
	}
	s := r.store()
	putBack := func(old, new string) {
		for key, dump := range dumps {
			r.is(redis.Restore(ctx, key, 0, dump).Err(), nil)
		}
		key := r.keys("run:twice")[0]
		r.is(redis.HSet(ctx, key, "head", strings.Replace(redis.HGet(ctx, key, "head").Val(), old, new, 1)).Err(), nil)
	}
	r.is(retire(ctx, s), nil)
	putBack("", "")
	if stridetest.Must(s.Archive.Expire(ctx, -time.Hour))(r.t); r.rows("stride_runs") != 1 {
		r.t.Fatal("a retention deleted a run that has yet to leave Redis")
	}
	r.is(retire(ctx, s), nil)
	r.awaitEmptyRedis()

	putBack(`"final"`, `"stage":"later","final"`)
	if r.is(retire(ctx, s), nil); !r.inRedis("twice") {
		r.t.Fatal("a run left while the archive had another version")
	}
	r.is(retire(ctx, s), nil)
	r.awaitEmptyRedis()

	putBack(`"started":`, `"started":1`)
	r.is(retire(ctx, s), flow.ErrConflict)
	if archived := stridetest.Must(s.Archive.ReadArchived(ctx, "twice"))(r.t); archived.Stage != "later" || !r.inRedis("twice") || r.rows("stride_lists") != 2 {
		r.t.Errorf("another run with the same ID has left Redis, or the archive has stage %q", archived.Stage)
	}
}

func retentionDeletes(r *rig) {
	r.addWorker()
	api := r.scheduler(scheduler.Keeping{ArchiveURL: r.url, ArchiveAfter: time.Millisecond, Retention: time.Hour})
	first := r.settle("pay", "old", nil)
	r.settle("pay", "new", nil)
	r.awaitEmptyRedis()
	r.exec("UPDATE stride_runs SET ended = ended - 3600000 WHERE id = $1", []byte("old"))
	redistest.Eventually(r.t, "the old run to go", func() bool { return r.rows("stride_runs") == 1 })
	api.Get("/v1/runs/old").Want(http.StatusNotFound)
	if ids := listed(api, ""); !slices.Equal(ids, []string{"new"}) || r.rows("stride_events") != 1 || r.rows("stride_lists") != 2 || len(r.keys("archived:*")) != 1 {
		r.t.Errorf("something of the old run is left, or the new one has gone: %v", ids)
	}
	if again := r.settle("pay", "old", nil); r.payments.Load() != 3 || string(again.Vars["key"]) != string(first.Vars["key"]) {
		r.t.Errorf("its ID does not start a new run with the same idempotency key: %s", again.Vars)
	}
	r.awaitEmptyRedis()
}

func TestWithNoArchiveOnlyARetentionDeletes(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.Define(`{name: nap, start: nap, nodes: {nap: {type: timer, after: 300ms, next: hear}, hear: {type: signal, signal: go}}}`)
	api := r.scheduler(scheduler.Keeping{ArchiveAfter: time.Millisecond})
	r.scheduler(scheduler.Keeping{Retention: time.Hour})
	r.settle("quick", "done", nil)
	r.settle("nap", "live", nil) // it takes several rounds of a scheduler that would move runs
	api.Get("/v1/runs/done").Want(http.StatusOK)

	r.scheduler(scheduler.Keeping{Retention: time.Millisecond})
	redistest.Eventually(t, "the run to go", func() bool { return !r.inRedis("done") })
	api.Get("/v1/runs/done").Want(http.StatusNotFound)
	api.Post("/v1/runs/live/signals/go", "").Want(http.StatusAccepted)
	r.awaitEmptyRedis()
	if markers := r.keys("archived:*"); len(markers) > 0 {
		t.Errorf("deleted runs have left %v", markers)
	}
}

func unfitArchivesAreRefused(r *rig) {
	refused := func(r *rig, url, cause string) {
		_, err := r.tryScheduler(scheduler.Keeping{ArchiveURL: url})
		if r.is(err, archive.ErrUnfit); !strings.Contains(err.Error(), cause) {
			r.t.Errorf("%v does not name %q", err, cause)
		}
	}
	s := r.store()
	refused(newRig(r.t, stridetest.New(r.t), r.url), r.url, "belongs to installation")
	refused(r, newSQLite(r.t), "has moved its runs to")
	r.exec("UPDATE stride_meta SET format = 2")
	refused(r, r.url, "format 2")

	r.AddScheduler()
	r.settle("quick", "kept", nil)
	r.RequireTidy()
	if r.is(retire(r.Context(), s), archive.ErrUnfit); !r.inRedis("kept") {
		r.t.Error("a scheduler that was running moved a run to a newer archive")
	}
}

func TestAnOutageLosesAndStopsNothing(t *testing.T) {
	t.Parallel()
	postgres := archivetest.StartPostgres(t)
	r := newRig(t, stridetest.New(t), postgres.NewDatabase(t))
	r.Define(`{name: tick, schedule: {cron: "@every 1s", overlap: skip}, start: done, nodes: {done: {type: end}}}`)
	r.addWorker()
	api := r.scheduler(r.archiving())
	r.settle("pay", "before", nil)
	ticks := func() int { return len(r.keys("run:tick@*")) }
	redistest.Eventually(t, "a run and a tick's to move", func() bool { return !r.inRedis("before") && r.rows("stride_runs") > 1 && ticks() == 0 })

	postgres.Crash()
	late := r.scheduler(r.archiving())
	late.Post("/v1/runs?wait=1m", `{"workflow":"pay","id":"during"}`).Want(http.StatusCreated, "completed")
	api.Post("/v1/runs", `{"workflow":"pay","id":"before"}`).Want(http.StatusOK, `"abridged":true`)
	api.Get("/v1/runs/before").Want(http.StatusServiceUnavailable, "archive")
	api.Get("/v1/runs").Want(http.StatusServiceUnavailable, "archive")
	api.Get("/v1/runs?status=running").Want(http.StatusOK)
	api.Get("/v1/runs/none").Want(http.StatusNotFound)
	redistest.Eventually(t, "a warning, and the next tick", func() bool { return strings.Contains(r.logged(), "the archive: ") && ticks() > 0 })
	api.Get("/v1/runs/during").Want(http.StatusOK)

	postgres.Start()
	redistest.Eventually(t, "the run to move", func() bool { return !r.inRedis("during") })
	if ids := listed(late, "workflow=pay"); !slices.Equal(ids, []string{"during", "before"}) || r.payments.Load() != 2 {
		t.Errorf("the runs are %v, with %d payments", ids, r.payments.Load())
	}

	server := stridetest.Must(url.Parse(r.url))(t)
	for _, bad := range []string{
		strings.Replace(r.url, "@", "x@", 1), strings.Replace(r.url, "/db", "/none", 1), r.url + "x", "mysql" + r.url[8:],
		strings.Replace(r.url, "stride:", server.Host+"/", 1), strings.Replace(r.url, "@", "%zz@", 1),
		"host=127.0.0.1 port=" + server.Port() + " password=" + archivetest.Password,
	} {
		if _, err := r.tryScheduler(scheduler.Keeping{ArchiveURL: bad}); err == nil || strings.Contains(err.Error()+r.logged(), archivetest.Password) {
			t.Errorf("%s is taken, or its password shown: %v", bad, err)
		}
	}
}

func TestOnlySchedulersLinkADriver(t *testing.T) {
	t.Parallel()
	for program, barred := range map[string][]string{"client": {"pgx", "sqlite"}, "cmd/worker": {"pgx", "sqlite"}, "cmd/scheduler": {"sqlite"}} {
		linked := string(stridetest.Must(exec.Command("go", "list", "-deps", "../../../"+program).Output())(t))
		if slices.ContainsFunc(barred, func(driver string) bool { return strings.Contains(linked, driver) }) {
			t.Errorf("%s links one of %v", program, barred)
		}
	}
}

// BenchmarkMove times one scheduler's moving of finished runs of three actions.
func BenchmarkMove(b *testing.B) {
	for kind, newDatabase := range map[string]func(testing.TB) string{"postgres": archivetest.StartPostgres(b).NewDatabase, "sqlite": newSQLite} {
		b.Run(kind, func(b *testing.B) {
			r := newRig(b, stridetest.New(b), newDatabase(b))
			r.Define(`{name: three, start: a, nodes: {a: {type: action, action: pay, set: {a: "${result}"}, next: b},
			  b: {type: action, action: pay, set: {b: "${result}"}, next: c}, c: {type: action, action: pay, set: {c: "${result}"}}}}`)
			r.addWorker()
			r.startMany("three", b.N)
			ended := r.keys("ended")
			time.Sleep(time.Second) // until all are due
			b.ResetTimer()
			r.scheduler(scheduler.Keeping{ArchiveURL: r.url, ArchiveAfter: time.Second})
			redistest.Eventually(b, "every run to move", func() bool { return r.Redis.Client().Exists(b.Context(), ended...).Val() == 0 })
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
		})
	}
}
