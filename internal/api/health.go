package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"
)

const pingTimeout = 2 * time.Second

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (a *API) addHealth() {
	probe := func(op huma.Operation, passes func(context.Context) bool) {
		op.Security = []map[string][]string{{}}
		huma.Register(a.huma, op, func(ctx context.Context, _ *struct{}) (*answer[health], error) {
			if !passes(ctx) {
				return nil, unavailable()
			}
			return ok(health{"ok"}, nil)
		})
	}
	probe(get(healthPath, "check-health", "Check that the process is alive"), func(context.Context) bool { return true })
	probe(get(readyPath, "check-readiness", "Check that the scheduler reaches Redis"), a.ready)
}

func (a *API) ready(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	c := a.backend.Load().client
	return c != nil && c.Ping(ctx) == nil
}
