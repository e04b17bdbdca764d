package engine_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestAnActionThatIgnoresItsTimeoutHoldsNoOtherRunUp(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	deaf := tasks.Define[struct{}, string]("deaf").Handle(func(context.Context, struct{}) (string, error) {
		<-t.Context().Done()
		return "too late", nil
	})
	f.AddScheduler()
	f.AddWorker(worker.Config{Concurrency: 1, Actions: []tasks.Handler{deaf}})
	id := f.Begin(f.Define(`{name: stuck, start: a, nodes: {a: {type: action, action: deaf, timeout: 50ms, retry: {attempts: 2, backoff: 1ms}}}}`), nil)
	if run := f.Require(id, flow.Blocked); run.Incidents[0].Kind != flow.FailureTimeout || len(f.History(id, flow.NodeFailed)) != 2 {
		t.Errorf("got %+v", f.History(id))
	}
	f.Require(f.Begin(f.Define(echoFlow), nil), flow.Completed)
}

func TestAWebhookMayDecideBeforeItAnswers(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var told flow.Notification
		err := json.NewDecoder(r.Body).Decode(&told)
		if err == nil && told.AsksToDecide() {
			err = f.Approve(r.Context(), told.Approval, flow.Decision{Actor: flow.Actor{Name: "ann"}})
		}
		if err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(hook.Close)
	f.AddScheduler()
	f.AddWorker(worker.Config{Channels: map[string]worker.Channel{"chat": {URL: hook.URL, Secret: "shared"}}})
	id := f.Begin(f.Define(`{name: ask, start: a, nodes: {a: {type: approval, assignees: ["user:ann"], channel: chat}}}`), nil)
	f.Until(id, "the run to complete", func(run flow.Run) bool { return run.Status == flow.Completed })
	f.RequireTidy()
}
