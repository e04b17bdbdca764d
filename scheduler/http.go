package scheduler

import (
	"context"
	"fmt"
	"net"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/api"
	"github.com/stride/stride/internal/process/httpserver"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/store"
)

// httpAPI is a scheduler's HTTP side. If it is never opened, it does nothing.
type httpAPI struct {
	addr    string
	handler *api.API
	client  *client.Client
	monitor *store.Store
}

// open serves before Redis is up, so that a scheduler that waits for Redis is
// seen to be alive.
func (h *httpAPI) open(ctx context.Context, parts *errgroup.Group, cfg *Config) error {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("the HTTP API: %w", err)
	}
	h.addr, h.handler = listener.Addr().String(), api.New(ctx, cfg.AdminToken, cfg.Logger)
	if cfg.Metrics != nil {
		h.handler.AddMetrics(cfg.Metrics)
	}
	parts.Go(func() error { return httpserver.Serve(ctx, listener, h.handler, cfg.ShutdownTimeout, cfg.Logger) })
	return nil
}

// connect gives the API and the monitor connections of their own, so that a flood
// of requests does not queue ahead of the scheduler's tasks.
func (h *httpAPI) connect(ctx context.Context, redisURL string) error {
	if h.handler == nil {
		return nil
	}
	err := queue.Persist(ctx, func() (err error) {
		if h.client, err = client.Connect(ctx, redisURL); err == nil {
			h.handler.Attach(h.client)
		}
		return err
	})
	if err != nil {
		return err
	}
	return queue.Persist(ctx, func() (err error) {
		if h.monitor, err = store.Open(ctx, redisURL); err == nil {
			h.handler.AddMonitor(h.monitor)
		}
		return err
	})
}

// close must follow the last answer.
func (h *httpAPI) close() {
	if h.client != nil {
		_ = h.client.Close() // nothing is lost with an idle connection
	}
	if h.monitor != nil {
		_ = h.monitor.Close()
	}
}
