package archive_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
)

func TestOnBothDatabases(t *testing.T) {
	t.Parallel()
	onBoth(t, map[string]func(*rig){
		"answers do not change":           answersDoNotChange,
		"a long history is paged":         longHistoryIsPaged,
		"lists hold while runs move":      listsHoldWhileRunsMove,
		"an ID is never run twice":        idIsNeverRunTwice,
		"only the last version moves":     onlyTheLastVersionMoves,
		"a restored run keeps its ending": restoredRunsTakeTheirEndings,
		"a history is never replaced":     historyIsNeverReplaced,
		"a retention deletes":             retentionDeletes,
		"unfit archives are refused":      unfitArchivesAreRefused,
	})
}

func answersDoNotChange(r *rig) {
	r.Define(`{name: ask, start: hear, nodes: {hear: {type: signal, signal: go, next: ask},
	  ask: {type: approval, assignees: ["user:ann"], cc: ["group:audit"], next: sub}, sub: {type: workflow, workflow: pay}}}`)
	r.addWorker()
	api := r.scheduler(scheduler.Keeping{ArchiveURL: r.url, ArchiveAfter: time.Hour})
	const input = `{"nul":"a\u0000b","big":123456789012345678901234567890.10,"text":"é😀"}`
	api.As("sam").Post("/v1/runs", `{"workflow":"ask","id":"pö/1","input":`+input+`}`).Want(http.StatusCreated)
	const run = "/v1/runs/p%C3%B6%2F1"
	api.With("Idempotency-Key", "once").Post(run+"/signals/go", "").Want(http.StatusAccepted)
	asking := r.Require("pö/1", flow.Waiting).WaitingOn[0].ID
	approval := "/v1/approvals/" + strings.Replace(asking, "pö/1", "p%C3%B6%2F1", 1)
	api.As("ann").Post(approval+"/approve", "").Want(http.StatusOK)
	stridetest.Must(r.Result(r.Context(), "pö/1"))(r.t)
	r.settle("ask", "dropped", nil)
	api.Post("/v1/runs/dropped/cancel", "").Want(http.StatusOK)
	r.RequireTidy()

	approver := func(name string) apitest.Caller {
		token := apitest.Read[struct{ Secret string }](api.Post("/v1/tokens", `{"role":"approver","name":"`+name+`"}`), http.StatusCreated)
		return api.With("Authorization", "Bearer "+token.Secret)
	}
	ann, eve := approver("ann"), approver("eve")
	answers := func() []apitest.Reply {
		return []apitest.Reply{
			api.Get(run).Want(200, `"a\u0000b"`, "123456789012345678901234567890.10", "pö/1~c1"),
			api.Get(run + "?wait=1m").Want(200), api.Get(run+"~c1").Want(200, `"parent":"pö/1"`),
			api.Get(run+"/events").Want(200, `"a\u0000b"`), api.Get(run + "/events?cursor=3&limit=2").Want(200), api.Get(run + "/events?cursor=999").Want(200),
			api.With("Accept", "text/event-stream").Get(run+"/events").Want(200, "run.ended"),
			api.Get("/v1/runs").Want(200, "dropped", "~c1"), api.Get("/v1/runs?limit=1").Want(200), api.Get("/v1/runs?status=running").Want(200),
			api.Get("/v1/runs?status=cancelled&workflow=ask").Want(200, "dropped"), api.Get("/v1/runs?starter=sam").Want(200, "pö/1"),
			api.Get(approval).Want(200, "ann"), api.Get(approval + "0").Want(404), api.Get("/v1/runs/none").Want(404), api.Get("/v1/runs/none/events").Want(404),
			ann.Get("/v1/approvals?box=decided").Want(200, asking), api.As("al", "audit").Get("/v1/approvals?box=copied").Want(200, asking),
			ann.Get(run).Want(200), eve.Get(run).Want(404), eve.Get(approval).Want(404),
			ann.Post(approval+"/approve", "").Want(200), ann.Post(approval+"/reject", "").Want(409), api.As("eve").Post(approval+"/approve", "").Want(403),
			api.Post(run+"/cancel", "").Want(409), api.Post("/v1/runs/dropped/cancel", "").Want(200), api.Post("/v1/runs/none/cancel", "").Want(404),
			api.Post(run+"/retry", "").Want(409), api.Post(run+"/pause", "").Want(409),
			api.Post(run+"/signals/go", "").Want(409), api.Post(run+"/signals/stop", "").Want(404), api.With("Idempotency-Key", "once").Post(run+"/signals/go", "").Want(202),
		}
	}
	before := answers()
	r.scheduler(r.archiving())
	r.awaitEmptyRedis()
	for i, after := range answers() {
		if after.Body != before[i].Body {
			r.t.Errorf("answer %d was\n%s\nand is\n%s", i, before[i].Body, after.Body)
		}
	}
	api.Post(run+"/fork", `{"superstep":1,"id":"again"}`).Want(http.StatusCreated, `"a\u0000b"`)
	api.Post("/v1/runs/again/cancel", "").Want(http.StatusOK)
	r.awaitEmptyRedis()
	api.Post(run+"/fork", `{"superstep":1,"id":"again"}`).Want(http.StatusOK, "cancelled")
	api.Post(run+"/fork", `{"superstep":1,"id":"dropped"}`).Want(http.StatusConflict)

	_, noRun := r.Run(r.Context(), "pö/1")
	_, noEvents := r.Events(r.Context(), "pö/1", client.Paging{})
	_, noApproval := r.Approval(r.Context(), asking)
	_, noCancel := r.Cancel(r.Context(), "dropped", client.Cancellation{})
	for _, err := range []error{noRun, noEvents, noApproval, noCancel} {
		r.is(err, flow.ErrArchived)
	}
}

func longHistoryIsPaged(r *rig) {
	r.Define(`{name: talk, start: talk, nodes: {talk: {type: action, action: talk}}}`)
	r.addWorker(tasks.Define[struct{}, int]("talk").Handle(func(ctx context.Context, _ struct{}) (_ int, err error) {
		for i := 0; i < 1200 && err == nil; i++ {
			err = tasks.Emit(ctx, strings.Repeat("x", i/1190*60_000))
		}
		return 0, err
	}))
	r.AddScheduler()
	r.settle("talk", "long", flow.Values{"large": strings.Repeat("y", 10_000)})
	want := r.History("long")
	r.RequireTidy()
	r.is(retire(r.Context(), r.store()), nil)
	r.awaitEmptyRedis()
	var got []flow.Event
	for event, err := range r.reader.WatchStream(r.Context(), "long", 5) {
		r.is(err, nil)
		got = append(got, event)
	}
	if string(stridetest.Must(json.Marshal(got))(r.t)) != string(stridetest.Must(json.Marshal(want[5:]))(r.t)) || r.rows("stride_events") < 6 {
		r.t.Errorf("got %d events from %d rows, which are not the %d that Redis had", len(got), r.rows("stride_events"), len(want[5:]))
	}
}

func listsHoldWhileRunsMove(r *rig) {
	const runs = 450
	api := r.scheduler(scheduler.Keeping{ArchiveURL: r.url, ArchiveAfter: time.Hour})
	r.startMany("quick", runs)
	want := listed(api, "limit=1000")
	moved := make(chan error)
	for range 3 {
		s := r.store()
		go func() { moved <- retire(r.t.Context(), s) }() // with no lease, so all take the same runs
	}
	for movers := 3; movers > 0; {
		select {
		case err := <-moved:
			r.is(err, nil)
			movers--
		default:
		}
		if got := listed(api, "limit=70"); len(got) != runs || !slices.Equal(got, want) {
			r.t.Fatalf("the pages hold %d runs, and not the %d in their order", len(got), runs)
		}
	}
	r.awaitEmptyRedis()
}

func idIsNeverRunTwice(r *rig) {
	r.addWorker()
	r.AddScheduler() // it has no archive, and takes every plain Asynq start
	first := r.settle("pay", "order", flow.Values{"amount": 5})
	r.RequireTidy()
	r.is(retire(r.Context(), r.store()), nil)
	r.awaitEmptyRedis()

	asynqClient := asynq.NewClientFromRedisClient(r.Redis.Client())
	for _, amount := range []string{"5", "6"} {
		task := asynq.NewTask(tasks.TypeStart, []byte(`{"workflow":"pay","id":"order","input":{"amount":`+amount+`}}`))
		stridetest.Must(asynqClient.Enqueue(task, asynq.Queue(tasks.SchedulerQueue)))(r.t)
	}
	r.RequireTidy()
	if dead := stridetest.Must(r.Inspector().ListArchivedTasks(tasks.SchedulerQueue))(r.t); len(dead) != 1 || !strings.Contains(dead[0].LastErr, "conflict") {
		r.t.Errorf("the refused starts are %v, want one conflict", dead)
	}

	for _, c := range []*client.Client{r.Client, r.reader} {
		again := stridetest.Must(c.Start(r.Context(), "pay", flow.Values{"amount": 5}, client.WithID("order")))(r.t)
		if again.Created || again.Status != flow.Completed || !again.StartedAt.Equal(first.StartedAt) || again.Abridged != (c == r.Client) {
			r.t.Errorf("a repeated start gave %+v", again)
		}
		_, err := c.Start(r.Context(), "pay", flow.Values{"amount": 6}, client.WithID("order"))
		r.is(err, flow.ErrConflict)
		_, err = c.Start(r.Context(), "quick", flow.Values{"amount": 5}, client.WithID("order"))
		r.is(err, flow.ErrConflict)
	}
	_, err := r.Start(r.Context(), "pay", flow.Values{"amount": 5}, client.WithID("order"), client.WithWait(time.Minute))
	r.is(err, flow.ErrArchived)
	api := r.scheduler(r.archiving())
	api.Post("/v1/runs?wait=1m", `{"workflow":"pay","id":"order","input":{"currency":"EUR","amount":5}}`).Want(http.StatusOK, string(first.Vars["key"]))
	api.Post("/v1/runs", `{"workflow":"pay","id":"order"}`).Want(http.StatusConflict)
	if r.inRedis("order") || r.payments.Load() != 1 {
		r.t.Errorf("it was started again, and paid %d times", r.payments.Load())
	}
}

func TestAGoClientOptsIn(t *testing.T) {
	t.Parallel()
	archiveURL := archivetest.StartPostgres(t).NewDatabase(t)
	r := newRig(t, stridetest.On(t, redistest.StartCluster(t, 0).Deployment), archiveURL)
	api := r.scheduler(r.archiving())
	r.startMany("quick", 100)
	r.awaitEmptyRedis()
	ids := listed(api, "limit=30")
	c := stridetest.Must(connect(t.Context(), r.Redis.URL(), archiveURL))(t)
	defer c.Close()
	if run := stridetest.Must(c.Run(t.Context(), ids[0]))(t); len(ids) != 100 || run.Status != flow.Completed {
		t.Errorf("%d runs are listed, and the first is %s", len(ids), run.Status)
	}
	r.scheduler(scheduler.Keeping{ArchiveURL: r.url, Retention: time.Millisecond})
	redistest.Eventually(t, "a cluster's runs to be deleted", func() bool { return r.rows("stride_runs") == 0 && len(r.keys("archived:*")) == 0 })
}

func connect(ctx context.Context, redisURL, archiveURL string) (*client.Client, error) {
	db, err := sql.Open("pgx", archiveURL) // import _ "github.com/jackc/pgx/v5/stdlib"
	if err != nil {
		return nil, err
	}
	return client.Connect(ctx, redisURL, client.WithArchive(db))
}
