package test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/test/outsider"
)

func TestPurchasesSurviveKillingEverything(t *testing.T) {
	f := newFleet(t, 1, 2)
	purchases := mixedPurchases(1000)
	var large, inFlight []purchase
	for _, p := range purchases {
		if p.verdict != "" {
			large = append(large, p)
		} else if p.number%20 == 0 {
			inFlight = append(inFlight, p)
			f.finance.hold(p.amount)
		}
	}

	each(t, purchases, func(p purchase) error {
		if err := f.start(p, way(p.number)%ways, true); err != nil {
			return err
		}
		return f.start(p, way(p.number)%ways, false)
	})
	var parked map[string]string
	redistest.Eventually(t, "large purchases to park, with payments in flight", func() bool {
		parked = f.openApprovals()
		return len(parked) == len(large) && f.finance.holdsAll()
	})

	f.killAll()
	f.finance.release()
	f.restartAll()

	if after := f.openApprovals(); !maps.Equal(parked, after) {
		t.Fatalf("the open approvals changed: %d before the crash, %d after", len(parked), len(after))
	}
	each(t, large, func(p purchase) error {
		if keys := f.finance.keys(p.amount); len(keys) > 0 {
			return fmt.Errorf("paid before any decision, under %q", keys)
		}
		return f.decide(p, parked[p.id])
	})
	redistest.Eventually(t, "every run to end", func() bool {
		return len(f.runs(flow.Running))+len(f.runs(flow.Waiting)) == 0 &&
			len(f.runs(flow.Completed))+len(f.runs(flow.Rejected)) >= len(purchases)
	})
	each(t, purchases, func(p purchase) error { return f.start(p, way(p.number+1)%ways, false) })
	f.awaitStarts()

	each(t, purchases, f.check)
	each(t, inFlight, func(p purchase) error {
		if calls := len(f.finance.keys(p.amount)); calls < 2 {
			return fmt.Errorf("%d calls, so the crash cut none short", calls)
		}
		return nil
	})
	f.wantNoSharedKey(purchases)
	if runs, open := len(f.runs("")), len(f.openApprovals()); runs != len(purchases) || open != 0 {
		t.Errorf("%d runs and %d open approvals", runs, open)
	}
}

func TestPlainAsynqStart(t *testing.T) {
	f := newFleet(t, 1, 1)
	enqueue := func(payload string) string {
		id, err := outsider.Start(t.Context(), f.asynq, []byte(payload))
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	good, bad := enqueue(`{"workflow": "purchase", "input": {"amount": 1}}`), enqueue(`{"workflow": "purchase", "input": {}}`)
	redistest.Eventually(t, "a run to complete", func() bool {
		return len(f.runs(flow.Completed)) == 1
	})
	f.api.Get("/v1/runs/"+good).Want(http.StatusOK, `"stage":"paid"`)
	redistest.Eventually(t, "the bad start to be archived with the reason", func() bool {
		archived, err := f.inspector.ListArchivedTasks(tasks.SchedulerQueue)
		return err == nil && len(archived) == 1 && archived[0].ID == bad && strings.Contains(archived[0].LastErr, "amount")
	})
	f.api.Get("/v1/runs/" + bad).Want(http.StatusNotFound)
}

// each ends the test at the first purchase for which do fails.
func each(t testing.TB, purchases []purchase, do func(purchase) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for _, p := range purchases {
		group.Go(func() error {
			if err := do(p); err != nil {
				return fmt.Errorf("%s of %s: %w", p.id, p.amount, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

// openApprovals gives the ID of each by its run.
func (f *fleet) openApprovals() map[string]string {
	reply := f.api.As("manager", "managers").Get("/v1/approvals?limit=1000")
	open := map[string]string{}
	for _, approval := range apitest.Read[flow.Page[flow.ApprovalTask]](reply, http.StatusOK).Items {
		open[approval.Run] = approval.ID
	}
	return open
}

func (f *fleet) runs(status flow.Status) (runs []flow.RunSummary) {
	for filter := (client.RunFilter{Status: status, Paging: client.Paging{Limit: client.MaxLimit}}); ; {
		page, err := f.client.Runs(f.t.Context(), filter)
		if err != nil {
			f.t.Fatal(err)
		}
		if runs, filter.Cursor = append(runs, page.Items...), page.Next; page.Next == "" {
			return runs
		}
	}
}

// awaitStarts waits until the scheduler has taken every task, and refused none.
func (f *fleet) awaitStarts() {
	redistest.Eventually(f.t, "the scheduler's queue to empty", func() bool {
		queue, err := f.inspector.GetQueueInfo(tasks.SchedulerQueue)
		if err != nil || queue.Archived > 0 {
			f.t.Fatalf("%+v: %v", queue, err)
		}
		return queue.Size == 0
	})
}

// wantNoSharedKey matters because finance would pay only one of two purchases
// with the same key.
func (f *fleet) wantNoSharedKey(purchases []purchase) {
	owners := map[string]string{}
	for _, p := range purchases {
		for _, key := range slices.Compact(f.finance.keys(p.amount)) {
			if other, taken := owners[key]; taken {
				f.t.Errorf("%s and %s share the key %s", other, p.id, key)
			}
			owners[key] = p.id
		}
	}
}
