package worker_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/mailtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/worker"
)

func TestAMailedLinkDecidesAndStaysOutOfHistory(t *testing.T) {
	t.Parallel()
	f, server := stridetest.New(t), mailtest.Start(t)
	f.AddScheduler()
	f.AddWorker(worker.Config{Channels: map[string]worker.Channel{"mail": {URL: server.URL() + "&domain=example.com"}}})
	run := f.Begin(f.Define(`
name: mailed
start: ask
nodes:
  ask: {type: approval, assignees: ["user:ann"], channel: mail}`), nil)
	redistest.Eventually(t, "a mail", func() bool { return len(server.Mails()) > 0 })
	token := server.Mails()[0].LinkToken()
	s := stridetest.Must(store.Open(t.Context(), f.Redis.URL()))(t)
	defer s.Close()
	err := link.Use(t.Context(), &s.Auth, token, func(l link.Link) error {
		return f.Approve(t.Context(), l.Approval, flow.Decision{Actor: l.Actor})
	})
	if err != nil {
		t.Fatal(err)
	}
	f.Until(run, "completed", func(r flow.Run) bool { return r.Status == flow.Completed })
	history := stridetest.Must(json.Marshal(f.History(run)))(t)
	if text := string(history); !strings.Contains(text, "ann") || strings.Contains(text, token) {
		t.Errorf("history: %s", text)
	}
}
