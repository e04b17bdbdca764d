package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"
)

const (
	pingTimeout = 2 * time.Second
	// holdTimeout is short, as one master that is away must not make a cluster's schedulers unready.
	holdTimeout = 250 * time.Millisecond
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (a *API) addHealth() {
	probe := func(op huma.Operation, check func(context.Context) error) {
		op.Security = []map[string][]string{{}}
		huma.Register(a.huma, op, func(ctx context.Context, _ *struct{}) (*answer[health], error) {
			if err := check(ctx); err != nil {
				return nil, err
			}
			return ok(health{"ok"}, nil)
		})
	}
	probe(get(healthPath, "check-health", "Check that the process is alive"), func(context.Context) error { return nil })
	probe(get(readyPath, "check-readiness", "Check that the scheduler takes work"), a.ready)
}

func (a *API) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	c := a.backend.Load().client
	if c == nil {
		return unavailable()
	}
	err := c.Ping(ctx)
	if halt, ok := errors.AsType[*redisx.Halt](err); ok {
		return refuse(http.StatusServiceUnavailable, "%v", halt)
	} else if err != nil {
		return unavailable()
	}
	ctx, cancel = context.WithTimeout(ctx, holdTimeout)
	defer cancel()
	if h, _ := a.backend.Load().engine.Store.Archive.ArchiveHealth(ctx); h.Held {
		return refuse(http.StatusServiceUnavailable, "%s", store.RestoreHold)
	}
	return nil
}

// AcceptRisks keeps a connected API ready when its Redis is set to lose runs.
func (a *API) AcceptRisks() { a.backend.Load().engine.Store.Checks.AcceptRisks() }
