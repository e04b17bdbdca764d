package inproc_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
)

const telling = `
name: telling
on_end: {channel: mail}
start: tell
nodes:
  tell: {type: notify, channel: mail, next: ask}
  ask: {type: approval, assignees: ["user:ann"], channel: mail}
`

func bindTelling(t *testing.T, actions ...tasks.Handler) *inproc.Workflow {
	workflow := stridetest.Must(flow.Parse([]byte(telling)))(t)
	return stridetest.Must(inproc.Bind(workflow, inproc.Config{Actions: actions}))(t)
}

func notifier(send func(flow.Notification) error) tasks.Handler {
	return tasks.Define[flow.Notification, struct{}](flow.NotifyAction).Handle(
		func(_ context.Context, n flow.Notification) (struct{}, error) { return struct{}{}, send(n) })
}

func annApproves(t *testing.T, run *inproc.Run) {
	t.Helper()
	if err := run.Approve(t.Context(), run.Requests()[0].ID, flow.Decision{Actor: flow.Actor{Name: "ann"}}); err != nil {
		t.Fatal(err)
	}
}

func countEvents(run *inproc.Run, kind flow.EventType) int {
	return len(slices.DeleteFunc(run.Events(), func(e flow.Event) bool { return e.Type != kind }))
}

// Its notices fail in a way that is retried for an hour.
var down = notifier(func(n flow.Notification) error {
	if n.Type == flow.NotifyMessage {
		return nil
	}
	return errors.New("down")
})

func TestNotificationsWithNoHandlerAreFlagged(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		run := stridetest.Must(mode.Run(t.Context(), bindTelling(t), nil))(t)
		annApproves(t, run)
		if state := run.State(); state.Status != flow.Completed || len(state.Flags) != 3 {
			t.Errorf("%s, with flags %+v", state.Status, state.Flags)
		}
	})
}

func TestADecisionArrivesTheInstantThatItsNotificationDoes(t *testing.T) {
	for _, mode := range []inproc.Mode{inproc.OffThread, inproc.Lockstep} {
		started := make(chan *inproc.Run, 1)
		w := bindTelling(t, notifier(func(n flow.Notification) error {
			if !n.AsksToDecide() {
				return nil
			}
			return (<-started).Approve(t.Context(), n.Approval, flow.Decision{Actor: flow.Actor{Name: "ann"}})
		}))
		run := stridetest.Must(mode.RunStreaming(t.Context(), w, nil))(t)
		started <- run
		if err := run.Wait(t.Context()); err != nil || run.State().Status != flow.Completed || countEvents(run, flow.NotificationSent) != 2 {
			t.Errorf("%s: %v, after %+v", mode, err, run.Events())
		}
	}
}

func TestRetriesDoNotKeepARunAndSurviveSaving(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		run := stridetest.Must(mode.Run(t.Context(), bindTelling(t, down), nil))(t)
		annApproves(t, run)
		if failed, flags := countEvents(run, flow.NotificationFailed), run.State().Flags; failed < 2 || len(flags) > 0 {
			t.Fatalf("%d attempts failed, with flags %+v", failed, flags)
		}
		run.Close()
		up := bindTelling(t, notifier(func(flow.Notification) error { return nil }))
		resumed := stridetest.Must(mode.Resume(t.Context(), up, stridetest.Must(run.Save())(t)))(t)
		if sent := countEvents(resumed, flow.NotificationSent); sent != 2 {
			t.Errorf("%d were sent after resuming", sent)
		}
	})
}
