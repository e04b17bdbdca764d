//go:build browser

package console

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

var (
	alice = flow.Token{Name: "alice", Role: flow.RoleApprover, Groups: []string{"managers"}}
	bob   = flow.Token{Name: "bob", Role: flow.RoleApprover}
	dana  = flow.Token{Name: "dana", Role: flow.RoleAdmin, Groups: []string{"finance"}}
)

// site is a Redis, a worker and a scheduler with its console, and the workflow purchase.
type site struct {
	*stridetest.Fleet
	tb       testing.TB
	url      string
	bankDown atomic.Bool
}

func newSite(tb testing.TB) *site {
	s := &site{Fleet: stridetest.New(tb), tb: tb}
	s.AddWorker(worker.Config{Actions: []tasks.Handler{tasks.Define[json.RawMessage, string]("bank.pay").Handle(s.pay)}})
	// It must outlast the browsers, which would report a refused connection as a fault.
	ctx, stop := context.WithCancel(context.Background())
	ready, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		defer close(ready)
		ended <- scheduler.Run(ctx, scheduler.Config{
			RedisURL: s.Redis.URL(), Listen: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler), Ready: func(addr string) { ready <- addr },
		})
	}()
	tb.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			tb.Error(err)
		}
	})
	s.url = "http://" + <-ready
	s.Define(string(stridetest.Must(os.ReadFile("testdata/purchase.yaml"))(tb)))
	return s
}

func (s *site) pay(context.Context, json.RawMessage) (string, error) {
	if s.bankDown.Load() {
		return "", tasks.Permanent(errors.New("the bank refused the connection"))
	}
	return "p-17", nil
}

// ask starts a purchase, and returns it once it waits for a manager.
func (s *site) ask(id, starter, input string) flow.Run {
	s.tb.Helper()
	stridetest.Must(s.Start(s.Context(), "purchase", json.RawMessage(input), client.WithID(id), client.WithStarter(starter)))(s.tb)
	return s.Require(id, flow.Waiting)
}

func (s *site) decide(approval string, verdict flow.Verdict, who flow.Token, d flow.Decision) {
	s.tb.Helper()
	d.Actor = flow.Actor{Name: who.Name, Groups: who.Groups}
	if err := s.Decide(s.Context(), approval, verdict, d); err != nil {
		s.tb.Fatal(err)
	}
}

func (s *site) awaitStatus(id string, want flow.Status) flow.Run {
	s.tb.Helper()
	return s.Until(id, "is "+string(want), func(run flow.Run) bool { return run.Status == want })
}
