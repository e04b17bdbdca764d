package test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stride/stride/internal/testkit/redistest"
)

func TestABreakerShowsInTheTraceAndTheMetrics(t *testing.T) {
	var recovered atomic.Bool
	bank := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !recovered.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(bank.Close)
	c := newReceiver(t)
	f := newFleet(t, 1, 1, c.env("STRIDE_ENDPOINT_BANK="+bank.URL)...)
	f.api.Put("/v1/workflows/pay", `{name: pay, start: pay, nodes: {pay: {type: action, action: http, breaker: bank,
  with: {endpoint: bank, path: /}, retry: {attempts: 20, backoff: 1ms, max_backoff: 1ms}}}}`).Want(http.StatusOK)
	f.api.Post("/v1/runs", `{"workflow": "pay", "id": "p1"}`).Want(http.StatusCreated)
	awaitMetrics(t, f.schedulers[0], `stride_breaker_open{stride_breaker="bank"} 1`, `stride_breaker_parked{stride_breaker="bank"} 1`)
	recovered.Store(true)
	for _, event := range []string{"breaker.opened", "breaker.closed"} {
		redistest.Eventually(t, "a call's span to tell of "+event, func() bool {
			return slices.ContainsFunc(named(c.find("p1"), "process pay"), func(s span) bool { return strings.Contains(s.whole, event) })
		})
	}
	awaitMetrics(t, f.schedulers[0], `stride_breaker_open{stride_breaker="bank"} 0`)
}
