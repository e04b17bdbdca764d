package engine_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

func TestWaitingForAWorkerIsOneEvent(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	f := stridetest.Running(t, tasks.Define[struct{}, int]("gate").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		if asked.Add(1) <= 4 {
			return 0, call.Unoffered("no such endpoint")
		}
		return tasks.Info(ctx).Attempt, nil
	}))
	id := f.Begin(f.Define(gateFlow(1)), nil)
	f.Require(id, flow.Completed)
	if postponed := f.History(id, flow.NodePostponed); len(postponed) != 1 || asked.Load() != 5 {
		t.Errorf("%d deliveries were recorded as %d postponements", asked.Load(), len(postponed))
	}
	f.RequireTidy()
}

func TestPostponingCannotUseUpAHistory(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	f := stridetest.Running(t, tasks.Define[struct{}, int]("gate").Handle(func(context.Context, struct{}) (int, error) {
		if asked.Add(1) <= 10 {
			return 0, tasks.Postpone(0)
		}
		return 0, nil
	}))
	id := f.Begin(f.Define(gateFlow(1)), map[string]string{"text": strings.Repeat("x", 1<<20-100)})
	f.Require(id, flow.Completed)
	if postponed := f.History(id, flow.NodePostponed); len(postponed) != 1 {
		t.Errorf("a long history got %d postponements", len(postponed))
	}
	f.RequireTidy()
}

func TestACallThatIsCancelledAsItIsPutBackIsNeverMade(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	delivered, cancelled := make(chan struct{}), make(chan struct{})
	f := stridetest.Running(t, tasks.Define[struct{}, int]("gate").Handle(func(context.Context, struct{}) (int, error) {
		if asked.Add(1) == 2 {
			close(delivered)
			<-cancelled
		}
		return 0, call.Unoffered("no such endpoint")
	}))
	id := f.Begin(f.Define(`{name: w, start: a, nodes: {a: {type: action, action: gate, compensate: {action: echo}}}}`), nil)
	<-delivered
	stridetest.Must(f.Cancel(f.Context(), id, client.Cancellation{}))(t)
	close(cancelled)
	f.Require(id, flow.Cancelled)
	if f.RequireTidy(); asked.Load() != 2 || len(f.History(id, flow.CompensationStarted)) != 0 {
		t.Errorf("%d deliveries, and %v", asked.Load(), f.History(id, flow.CompensationStarted))
	}
}

func TestWaitingForAChannelIsOneEvent(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	id := f.Begin(f.Define(`{name: w, start: a, nodes: {a: {type: notify, channel: later}}}`), nil)
	f.Require(id, flow.Completed)
	inspector, dues := f.Inspector(), map[time.Time]bool{}
	redistest.Eventually(t, "the notice is put back again and again", func() bool {
		for _, task := range stridetest.Must(inspector.ListScheduledTasks(f.QueueOf(id, tasks.DefaultQueue)))(t) {
			dues[task.NextProcessAt] = true
		}
		return len(dues) >= 3
	})
	if postponed := f.History(id, flow.NotificationPostponed); len(postponed) != 1 {
		t.Errorf("the wait was recorded %d times", len(postponed))
	}
}
