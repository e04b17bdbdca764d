package test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// awaitMetrics waits until a process reports each of the samples.
func awaitMetrics(t *testing.T, p *process, samples ...string) (page string) {
	t.Helper()
	scraper := apitest.New(t, p.awaitReady())
	for _, sample := range samples {
		redistest.Eventually(t, p.name+" to report "+sample, func() bool {
			page = scraper.Get("/metrics").Want(http.StatusOK).Body
			return strings.Contains(page, "\n"+sample)
		})
	}
	return page
}

func TestMetrics(t *testing.T) {
	f, _ := newOrderFleet(t, []string{"STRIDE_INLINE=false"}) // so that the scheduler takes every step
	scheduler := f.schedulers[0]
	f.api.With("Authorization").Get("/metrics").Want(http.StatusUnauthorized)
	f.api.With("Authorization", "Bearer "+f.token("approver")).Get("/metrics").Want(http.StatusForbidden)
	f.api.With("Authorization", "Bearer "+f.token("viewer")).Get("/metrics").Want(http.StatusOK)

	for _, p := range []*process{scheduler, f.workers[0]} { // a rate misses the first count of a series that has no 0 before it
		awaitMetrics(t, p,
			`stride_incidents_total{error_type="expression",stride_workflow="order"} 0`+"\n",
			`stride_runs_ended_total{stride_status="failed",stride_workflow="order"} 0`+"\n")
	}

	run := startOrder(f.api, "order-1", http.StatusCreated)
	f.api.Post("/v1/runs", `{"workflow": "order", "id": "order-without-card"}`).Want(http.StatusCreated)
	f.park("order-unserved")
	page := awaitMetrics(t, scheduler,
		`stride_runs_live{stride_status="waiting"} 1`+"\n",
		`stride_runs_live{stride_status="blocked"} 1`+"\n",
		`stride_runs_live{stride_status="running"} 1`+"\n",
		`stride_approvals_open 1`+"\n",
		`stride_archive_failing 0`+"\n",
		`stride_archive_restore_pending 0`+"\n",
		`stride_incidents_total{error_type="expression",stride_workflow="order"} 1`+"\n",
		`stride_queue_depth{stride_queue="stride.unserved",stride_task_state="pending"} 1`+"\n",
		`stride_timer_lateness_seconds_count 1`+"\n",
		`stride_node_duration_seconds_count{stride_node_type="timer"} 1`+"\n")
	if !regexp.MustCompile(`stride_queue_age_seconds{stride_queue="stride.unserved"} [0-9.]*[1-9]`).MatchString(page) {
		t.Errorf("the pending task has no age:\n%s", page)
	}

	approveOrder(f.api, run)
	pages := awaitMetrics(t, scheduler,
		`stride_approval_wait_seconds_count{stride_status="approved",stride_workflow="order"} 1`+"\n",
		`stride_runs_ended_total{stride_status="completed",stride_workflow="order"} 1`+"\n",
		`stride_archive_backlog 2`+"\n", // the order and its child
		`stride_runs_live{stride_status="waiting"} 0`+"\n")
	pages += awaitMetrics(t, f.workers[0], `stride_node_duration_seconds_count{stride_node_type="action"} 2`+"\n")
	if strings.Contains(pages, "order-") {
		t.Errorf("a label names a run:\n%s", pages)
	}
}

func TestMetricsShowAHaltAndNoGaugeOfAnEmptiedRedis(t *testing.T) {
	f := newFleet(t, 1, 1)
	await := func(halted string) (schedulerPage string) {
		awaitMetrics(t, f.workers[0], `stride_process_halted{stride_role="worker"} `+halted)
		return awaitMetrics(t, f.schedulers[0], `stride_process_halted{stride_role="scheduler"} `+halted)
	}
	await("0")
	if err := f.redis.Client().FlushAll(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
	await("1")
	if page := await("1"); strings.Contains(page, "stride_approvals_open") { // a page that was begun after the halt
		t.Errorf("the scheduler reports:\n%s", page)
	}
}
