package scheduler

import (
	"context"
	"database/sql"
	"fmt"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/server/api"
	"github.com/stride/stride/internal/server/httpserver"
)

// httpAPI is a scheduler's HTTP side. If it is never opened, it does nothing.
type httpAPI struct {
	addr    string
	handler *api.API
	archive *sql.DB // nil with none
}

// open serves before Redis is up, so that a scheduler that waits for Redis is
// seen to be alive.
func (h *httpAPI) open(ctx context.Context, parts *errgroup.Group, cfg *Config) error {
	h.handler = api.New(ctx, cfg.AdminToken, cfg.Logger)
	if err := h.handler.Configure(cfg.Console.forAPI()); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("the HTTP API: %w", err)
	}
	h.addr = listener.Addr().String()
	if cfg.Metrics != nil {
		h.handler.AddMetrics(cfg.Metrics)
	}
	parts.Go(func() error { return httpserver.Serve(ctx, listener, h.handler, cfg.ShutdownTimeout, cfg.Logger) })
	return nil
}

func (h *httpAPI) connect(ctx context.Context, cfg *Config) error {
	if h.handler == nil {
		return nil
	}
	err := redisx.Retry(ctx, func() error { return h.handler.Connect(ctx, cfg.RedisURL, h.archive) })
	if err == nil && cfg.ThrowawayRedis {
		h.handler.AcceptRisks()
	}
	return err
}

// close must follow the last answer.
func (h *httpAPI) close() {
	if h.handler != nil {
		h.handler.Close()
	}
}
