package scheduler

import (
	"context"
	"database/sql"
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
	pages   *store.Store // for sessions and the monitor
	archive *sql.DB      // nil with none
}

// open serves before Redis is up, so that a scheduler that waits for Redis is
// seen to be alive.
func (h *httpAPI) open(ctx context.Context, parts *errgroup.Group, cfg *Config) error {
	h.handler = api.New(ctx, cfg.AdminToken, cfg.Logger)
	if err := h.handler.Configure(api.Console(cfg.Console)); err != nil {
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

// connect gives the API and its pages connections of their own, so that a flood
// of requests does not queue ahead of the scheduler's tasks.
func (h *httpAPI) connect(ctx context.Context, redisURL string) error {
	if h.handler == nil {
		return nil
	}
	err := queue.Persist(ctx, func() (err error) {
		h.client, err = client.Connect(ctx, redisURL, client.WithArchive(h.archive))
		return err
	})
	if err != nil {
		return err
	}
	return queue.Persist(ctx, func() (err error) {
		if h.pages, err = store.Open(ctx, redisURL); err == nil {
			h.handler.Attach(h.client, h.pages)
		}
		return err
	})
}

// close must follow the last answer.
func (h *httpAPI) close() {
	if h.client != nil {
		_ = h.client.Close() // nothing is lost with an idle connection
	}
	if h.pages != nil {
		_ = h.pages.Close()
	}
}
