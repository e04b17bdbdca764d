package archive_test

import (
	"database/sql"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/archive/archivetest"
	"github.com/stride/stride/internal/redistest"
	"github.com/stride/stride/internal/stridetest"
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
