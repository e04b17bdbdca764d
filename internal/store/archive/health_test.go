package archive_test

import (
	"database/sql"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestTheArchiveWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	postgres := archivetest.StartPostgres(t)
	direct := postgres.NewDatabase(t)
	admin := archivetest.Open(t, direct)
	r := newRig(t, stridetest.New(t), postgres.Pooled(direct))
	api := r.scheduler(r.archiving())
	stridetest.Must(admin.Exec(`CREATE TABLE seen (settings TEXT);
		CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO seen VALUES (current_setting('synchronous_commit') || ' ' || current_setting('idle_in_transaction_session_timeout'));
			RETURN NULL;
		END $$;
		CREATE TRIGGER see AFTER INSERT ON stride_runs FOR EACH ROW EXECUTE FUNCTION see()`))(t)

	// A program's own connection has the driver's defaults.
	db := stridetest.Must(sql.Open("pgx", r.url))(t)
	defer db.Close()
	reader := stridetest.Must(client.Connect(r.Context(), r.Redis.URL(), client.WithArchive(db)))(t)
	defer reader.Close()
	ids := []string{"off", "local"}
	for _, id := range ids { // each run is named for the server's default
		stridetest.Must(admin.Exec(`ALTER SYSTEM SET synchronous_commit = ` + id))(t)
		stridetest.Must(admin.Exec(`SELECT pg_reload_conf()`))(t)
		redistest.Eventually(t, "the setting to hold", func() bool {
			var setting string
			return admin.QueryRow(`SHOW synchronous_commit`).Scan(&setting) == nil && setting == id
		})
		stridetest.Must(r.Start(r.Context(), "quick", nil, client.WithID(id)))(t)
		r.awaitEmptyRedis()
		api.Get("/v1/runs/"+id).Want(http.StatusOK, "completed")
		api.Get("/v1/runs/"+id+"/events").Want(http.StatusOK, "run.ended")
		stridetest.Must(reader.Run(r.Context(), id))(t)
		stridetest.Must(reader.Runs(r.Context(), client.RunFilter{}))(t)
	}
	var durable int
	r.is(admin.QueryRow(`SELECT COUNT(*) FROM seen WHERE settings = 'on 30s'`).Scan(&durable), nil)
	if durable != len(ids) || strings.Contains(r.logged(), "the archive: ") {
		t.Errorf("%d of %d runs were written synchronously, and the log has:\n%s", durable, len(ids), r.logged())
	}
}

// awaitFinding waits until the doctor, which has no access to the archive, says a thing of it.
func (r *rig) awaitFinding(level flow.Level, words string) {
	r.t.Helper()
	redistest.Eventually(r.t, "the doctor to say "+words, func() bool {
		findings, _ := r.Doctor(r.t.Context()) // Redis may have just restarted
		return slices.ContainsFunc(findings, func(f flow.Finding) bool {
			return f.Check == "archive" && f.Level == level && strings.Contains(f.Message, words)
		})
	})
}

func TestTheDoctorShowsAFailingArchive(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.store()
	r.awaitFinding(flow.LevelWarn, "no live scheduler has been given")
	r.scheduler(r.archiving())
	r.exec(`CREATE TRIGGER refuse BEFORE INSERT ON stride_runs BEGIN SELECT RAISE(FAIL, 'no room'); END`)
	r.settle("quick", "stuck", nil)
	r.awaitFinding(flow.LevelFail, "holds 1 finished run: the archive: constraint failed: no room")
	r.exec(`DROP TRIGGER refuse`)
	r.awaitFinding(flow.LevelOK, "holds 0 finished runs")
}

func TestAnOutageOfRedisIsNoFailureOfTheArchive(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 0, redistest.Settings("cluster-require-full-coverage no"))
	r := newRig(t, stridetest.On(t, cluster.Deployment), newSQLite(t))
	r.scheduler(r.archiving())
	const record = redisx.Prefix + "archive_failure"
	home := cluster.Owner(cluster.Slot(record))
	other := cluster.Servers[slices.IndexFunc(cluster.Servers, func(s *redistest.Server) bool { return s != home })]
	other.Kill()
	redistest.Eventually(t, "the scheduler to miss a master", func() bool { return strings.Contains(r.logged(), "check for a restore of Redis") })
	if failure, err := home.Client().Get(r.Context(), record).Result(); !errors.Is(err, redis.Nil) {
		t.Errorf("the archive is said to fail: %q, %v", failure, err)
	}
	other.Restart()
	cluster.AwaitWhole()
}

func TestARunThatHasLostItsHistoryIsNoFaultOfTheDatabase(t *testing.T) {
	t.Parallel()
	r := newRig(t, stridetest.New(t), newSQLite(t))
	r.AddScheduler()
	r.settle("quick", "x", nil)
	r.is(r.Redis.Client().Del(r.Context(), r.PrefixOf("x")+"events:x").Err(), nil)
	r.scheduler(r.archiving())
	r.awaitFinding(flow.LevelWarn, `run "x" has 0 of its`)
	if h := stridetest.Must(r.store().Archive.ArchiveHealth(r.Context()))(t); h.Failure != "" {
		t.Errorf("the archive is said to fail: %s", h.Failure)
	}
}
