package archive_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/archivetest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
)

func TestABackupFromBeforeTheArchiveWaitsForIt(t *testing.T) {
	t.Parallel()
	postgres := archivetest.StartPostgres(t)
	r := newRig(t, stridetest.On(t, redistest.Start(t).Alone()), postgres.NewDatabase(t))
	r.Define(order)
	r.addWorker()
	r.scheduler(scheduler.Keeping{})
	r.settle("order", "x", nil)
	approval := r.approval("x")
	r.stopSchedulers()
	r.lastScheduled(time.Now().Add(-time.Hour))
	putBack := r.snapshot()
	r.scheduler(r.archiving())
	r.is(r.approve(approval, "alice"), nil)
	r.awaitArchived("x")

	putBack()
	postgres.Crash()
	api := r.scheduler(r.archiving())
	r.awaitFinding(flow.LevelFail, "check Redis's runs against the archive")
	api.With("Stride-Actor", "bob").Post("/v1/approvals/"+approval+"/approve", `{}`).Want(http.StatusServiceUnavailable, "may have been restored")
	api.Post("/v1/runs", `{"workflow":"quick"}`).Want(http.StatusServiceUnavailable, "may have been restored")
	api.Get("/readyz").Want(http.StatusServiceUnavailable, "may have been restored")

	postgres.Start()
	r.awaitFinding(flow.LevelOK, "holds 0 finished runs")
	api.Get("/readyz").Want(http.StatusOK)
	if r.is(r.approve(approval, "bob"), flow.ErrConflict); r.payments.Load() != 1 {
		t.Errorf("%d payments", r.payments.Load())
	}
}

func TestAFirstArchiveThatIsAwayHoldsNoRunOfARedisThatStayedUp(t *testing.T) {
	t.Parallel()
	postgres, server := archivetest.StartPostgres(t), redistest.Start(t)
	r := newRig(t, stridetest.On(t, server.Alone()), postgres.NewDatabase(t))
	postgres.Crash()
	redistest.Eventually(t, "Redis to be older than the schedulers' stop", func() bool { return len(server.Info("uptime_in_seconds")) > 1 })
	r.lastScheduled(time.Now().Add(-6 * time.Second))
	r.scheduler(r.archiving()).Post("/v1/runs", `{"workflow":"quick"}`).Want(http.StatusCreated)
}

// lastScheduled sets when a scheduler was last at work.
func (r *rig) lastScheduled(at time.Time) {
	r.is(r.Redis.Client().HSet(r.Context(), r.PrefixOf("")+"reaper", "last", at.Unix()).Err(), nil)
}
