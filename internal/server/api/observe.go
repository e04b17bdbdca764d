package api

import (
	"context"
	"net/http"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx/monitor"
	"github.com/stride/stride/internal/store"
)

const metricsRoute = "GET /metrics"

// AddMetrics serves a process's metrics.
func (a *API) AddMetrics(metrics http.HandlerFunc) { a.router.HandleFunc(metricsRoute, metrics) }

func (a *API) addMonitor(s *store.Conn) {
	m := monitor.New(s.Pool)
	a.router.HandleFunc(monitor.Path, func(w http.ResponseWriter, r *http.Request) {
		m.Serve(w, r, r.Context().Value(callKey{}).(*call).token.Role == flow.RoleAdmin)
	})
}

func (c *call) mayUseMonitor(context.Context) error {
	if c.subject = c.request.URL.Path; c.request.Method != http.MethodGet && c.token.Role != flow.RoleAdmin {
		return refuse(http.StatusForbidden, "only an admin may change queues and tasks")
	}
	return nil
}
