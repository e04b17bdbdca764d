package archive_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const (
	quick = `{name: quick, start: done, nodes: {done: {type: end}}}`
	pay   = `{name: pay, input: {type: object, properties: {amount: {}, currency: {type: string, default: EUR}}},
	  start: pay, nodes: {pay: {type: action, action: pay, set: {key: "${result}"}}}}`
)

// onBoth runs each test at once on a new database of each kind.
func onBoth(t *testing.T, tests map[string]func(*rig)) {
	postgres := archivetest.StartPostgres(t)
	for name, test := range tests {
		for kind, newDatabase := range map[string]func(testing.TB) string{"postgres": postgres.NewDatabase, "sqlite": newSQLite} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				test(newRig(t, stridetest.New(t), newDatabase(t)))
			})
		}
	}
}

func newSQLite(tb testing.TB) string { return "sqlite:" + filepath.Join(tb.TempDir(), "a?b #%.db") }

// rig is a fleet, whose own client has no archive, with a database.
type rig struct {
	*stridetest.Fleet
	t        testing.TB
	url      string
	db       *sql.DB
	reader   *client.Client
	log      *os.File
	payments atomic.Int32
	stops    []func() // of its schedulers
}

func newRig(t testing.TB, fleet *stridetest.Fleet, url string) *rig {
	r := &rig{Fleet: fleet, t: t, url: url, db: archivetest.Open(t, url)}
	r.reader = stridetest.Must(client.Connect(t.Context(), r.Redis.URL(), client.WithArchive(r.db)))(t)
	r.log = stridetest.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(func() { _ = errors.Join(r.reader.Close(), r.log.Close()) })
	r.Define(quick)
	r.Define(pay)
	return r
}

func (r *rig) addWorker(actions ...tasks.Handler) {
	r.AddWorker(worker.Config{Actions: append(actions, tasks.Define[struct{}, string]("pay").Handle(func(ctx context.Context, _ struct{}) (string, error) {
		r.payments.Add(1)
		return tasks.IdempotencyKey(ctx), nil
	}))})
}

// archiving moves runs as soon as they end.
func (r *rig) archiving() scheduler.Keeping {
	return scheduler.Keeping{ArchiveURL: r.url, ArchiveAfter: time.Millisecond}
}

// tryScheduler returns the API of a scheduler, or the error with which it refused to start.
func (r *rig) tryScheduler(keeping scheduler.Keeping) (api apitest.Caller, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- scheduler.Run(ctx, scheduler.Config{
			RedisURL: r.Redis.URL(), Keeping: keeping, Listen: "127.0.0.1:0", AdminToken: apitest.Token, Ready: func(addr string) { ready <- addr },
			Logger: slog.New(slog.NewTextHandler(r.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		})
	}()
	select {
	case err := <-ended:
		cancel()
		return api, err
	case addr := <-ready:
		stop := sync.OnceFunc(func() {
			cancel()
			r.is(<-ended, nil)
		})
		r.t.Cleanup(stop)
		r.stops = append(r.stops, stop)
		return apitest.New(r.t, addr), nil
	}
}

func (r *rig) scheduler(keeping scheduler.Keeping) apitest.Caller {
	return stridetest.Must(r.tryScheduler(keeping))(r.t)
}

func (r *rig) logged() string { return string(stridetest.Must(os.ReadFile(r.log.Name()))(r.t)) }

// store is for a test that moves runs by itself.
func (r *rig) store() *store.Store {
	s := stridetest.Must(store.Open(r.t.Context(), r.Redis.URL()))(r.t)
	r.t.Cleanup(func() { _ = s.Close() })
	s.Archive.UseArchive(r.db)
	r.is(s.Archive.BindArchive(r.t.Context()), nil)
	return s
}

// retire offers every finished run the chance to leave.
func retire(ctx context.Context, s *store.Store) (err error) {
	for _, p := range s.Partitions {
		for more := true; more && err == nil; {
			more, err = s.Archive.Retire(ctx, p, -time.Second, 0)
		}
	}
	return err
}

func (r *rig) is(err, want error) {
	r.t.Helper()
	if !errors.Is(err, want) {
		r.t.Fatalf("got %v, want %v", err, want)
	}
}

// settle returns a run once it has ended or needs someone.
func (r *rig) settle(workflow, id string, input any) flow.Run {
	r.t.Helper()
	return stridetest.Must(r.reader.Start(r.Context(), workflow, input, client.WithID(id), client.WithWait(time.Minute)))(r.t).Run
}

func (r *rig) keys(patterns ...string) (keys []string) {
	for _, pattern := range patterns {
		keys = append(keys, stridetest.Must(r.Redis.Keys("stride:*:"+pattern))(r.t)...)
	}
	return keys
}

func (r *rig) inRedis(id string) bool { return len(r.keys("run:"+id)) > 0 }

func (r *rig) awaitEmptyRedis() {
	r.t.Helper()
	redistest.Eventually(r.t, "every run to leave Redis", func() bool {
		return len(slices.DeleteFunc(r.keys("run:*", "events:*", "tasks:*", "mail:*", "list:*", "ended", "checks"),
			func(key string) bool { return strings.HasSuffix(key, "list:tokens") })) == 0
	})
}

func (r *rig) rows(table string) (count int) {
	r.is(r.db.QueryRow("SELECT COUNT(*) FROM "+table).Scan(&count), nil)
	return count
}

func (r *rig) exec(statement string, args ...any) {
	r.t.Helper()
	stridetest.Must(r.db.Exec(statement, args...))(r.t)
}

// listed pages through the runs.
func listed(api apitest.Caller, query string) (ids []string) {
	for cursor, more := "", true; more; more = cursor != "" {
		page := apitest.Read[flow.Page[flow.RunSummary]](api.Get("/v1/runs?"+query+"&cursor="+cursor), http.StatusOK)
		for _, run := range page.Items {
			ids = append(ids, run.ID)
		}
		cursor = page.Next
	}
	return ids
}

// startMany starts runs that end at once.
func (r *rig) startMany(workflow string, count int) {
	var starters sync.WaitGroup
	var started atomic.Int64
	for range 32 {
		starters.Go(func() {
			for started.Add(1) <= int64(count) {
				if _, err := r.Start(r.t.Context(), workflow, nil, client.WithWait(time.Minute)); err != nil {
					r.t.Error(err)
				}
			}
		})
	}
	starters.Wait()
}
