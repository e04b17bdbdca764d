package api

import (
	"context"
	"net/http"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/monitor"
	"github.com/stride/stride/internal/store"
)

const metricsRoute = "GET /metrics"

// AddMetrics serves a process's metrics.
func (a *API) AddMetrics(metrics http.HandlerFunc) { a.router.HandleFunc(metricsRoute, metrics) }

// AddMonitor serves the queue monitor. Call it after Attach.
func (a *API) AddMonitor(s *store.Store) {
	a.router.HandleFunc(monitor.Path, monitor.New(s, roleOf).ServeHTTP)
}

// roleOf also notes the token, so that the audit log names who changed a queue.
func roleOf(ctx context.Context, secret string) (_ flow.Role, err error) {
	c := ctx.Value(callKey{}).(*call)
	if c.api.admin.is(secret) {
		c.token = firstToken
	} else {
		c.token, err = c.client.Authenticate(ctx, secret)
	}
	if err == nil {
		c.subject = c.request.URL.Path
	}
	return c.token.Role, err
}
