package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func scheduled(schedule string) string {
	return fmt.Sprintf(`{name: job, %s start: wait, nodes: {wait: {type: signal, signal: go}}}`, schedule)
}

func tickRuns(t *testing.T, f *stridetest.Fleet) []flow.RunSummary {
	return stridetest.Must(f.Runs(t.Context(), client.RunFilter{}))(t).Items
}

func TestEachTickStartsOneRunWhateverTheNumberOfSchedulers(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	for range 3 {
		f.AddScheduler()
	}
	f.Define(scheduled(`schedule: {cron: "* * * * * *", input: {n: 1}},`))
	redistest.Eventually(t, "three ticks have come", func() bool { return len(tickRuns(t, f)) >= 3 })
	f.Define(scheduled(""))
	redistest.Eventually(t, "the schedule is gone", func() bool { return f.Redis.Client().Exists(t.Context(), redisx.Prefix+"ticks").Val() == 0 })

	var later time.Time
	for _, run := range tickRuns(t, f) {
		tick := stridetest.Must(time.Parse(time.RFC3339, strings.TrimPrefix(run.ID, "job@")))(t)
		if run.StartedAt.Before(tick) || !later.IsZero() && later.Sub(tick) != time.Second {
			t.Errorf("%s started at %v, and the next tick was %v", run.ID, run.StartedAt, later)
		}
		later = tick
	}
}

func TestMissedTicksOverlapAndRepublishing(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	e, definition := open(t, f), scheduled(`schedule: {cron: "0 0 1 1 *", overlap: skip},`)
	// tickSince acts as if no scheduler had run since a moment.
	tickSince := func(at time.Time, want string) {
		t.Helper()
		check(t, f.Redis.Client().ZAdd(t.Context(), redisx.Prefix+"ticks", redis.Z{Member: "job", Score: float64(at.Unix())}).Err())
		f.Define(definition)
		for stridetest.Must(e.Tick(t.Context(), f.Logger()))(t) {
			continue
		}
		var ids []string
		for _, run := range tickRuns(t, f) {
			ids = append([]string{run.ID}, ids...)
		}
		if got := strings.Join(ids, " "); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	const first = "job@2020-01-01T00:00:00Z"
	tickSince(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), first)
	tickSince(time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC), first)
	stridetest.Must(f.Cancel(t.Context(), first, client.Cancellation{}))(t)
	tickSince(time.Date(2021, 6, 1, 0, 0, 0, 0, time.UTC), first+" job@2022-01-01T00:00:00Z")
}

func TestSchedulesThatAreRefusedHoldUpNoOther(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	e := open(t, f)
	check(t, e.Store.Capacity.SetMaxBacklog(t.Context(), 1))
	const stuck = `{name: stuck%d, %s start: a, nodes: {a: {type: action, action: echo, queue: idle}}}`
	f.Define(fmt.Sprintf(stuck, 0, ""))
	f.Begin("stuck0", nil)
	overdue := func(workflow string, year int) {
		at := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		check(t, f.Redis.Client().ZAdd(t.Context(), redisx.Prefix+"ticks", redis.Z{Member: workflow, Score: float64(at.Unix())}).Err())
	}
	const yearly = `schedule: {cron: "0 0 1 1 *"},`
	for i := 1; i <= 120; i++ {
		f.Define(fmt.Sprintf(stuck, i, yearly))
		overdue(fmt.Sprint("stuck", i), 2020)
	}
	f.Define(scheduled(yearly))
	overdue("job", 2021)

	if _, err := e.Tick(t.Context(), f.Logger()); !errors.Is(err, flow.ErrOverloaded) {
		t.Errorf("got %v", err)
	}
	stridetest.Must(f.Run(t.Context(), "job@2021-01-01T00:00:00Z"))(t)
}
