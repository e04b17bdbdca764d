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
)

// httpAPI is a scheduler's HTTP side. If it is never opened, it does nothing.
type httpAPI struct {
	addr    string
	handler *api.API
	client  *client.Client
}

// open serves before Redis is up, so that a scheduler that waits for Redis is
// seen to be alive.
func (h *httpAPI) open(ctx context.Context, parts *errgroup.Group, cfg *Config) error {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("the HTTP API: %w", err)
	}
	h.addr, h.handler = listener.Addr().String(), api.New(ctx, cfg.AdminToken, cfg.Logger)
	parts.Go(func() error { return httpserver.Serve(ctx, listener, h.handler, cfg.ShutdownTimeout, cfg.Logger) })
	return nil
}

// connect gives the API connections of its own, so that a flood of requests
// does not queue ahead of the scheduler's tasks.
func (h *httpAPI) connect(ctx context.Context, redisURL string) error {
	if h.handler == nil {
		return nil
	}
	return queue.Persist(ctx, func() (err error) {
		if h.client, err = client.Connect(ctx, redisURL); err == nil {
			h.handler.Attach(h.client)
		}
		return err
	})
}

// close must follow the last answer.
func (h *httpAPI) close() {
	if h.client != nil {
		_ = h.client.Close() // nothing is lost with an idle connection
	}
}
