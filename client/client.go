// Package client publishes workflows, starts runs and acts on them, straight on
// Redis. It checks no token: whoever can reach Redis is trusted to name any
// actor. A refusal wraps one of flow's errors, such as flow.ErrConflict.
package client

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine"
)

// Client is safe for concurrent use. Share one in a process.
type Client struct {
	owner
	engine *engine.Engine
}

// owner lets the HTTP API share the engine. The alias keeps the field unexported.
type owner = engine.Owner

// Option adjusts a client.
type Option func(*connectOptions)

type connectOptions struct{ archive *sql.DB }

// WithArchive lets the client read archived runs, from the database that the
// schedulers' STRIDE_ARCHIVE_URL names. It only reads, and leaves closing db to
// the caller. Without it, an archived run gives flow.ErrArchived.
func WithArchive(db *sql.DB) Option { return func(o *connectOptions) { o.archive = db } }

// Connect connects to the Redis at a URL of the kind that STRIDE_REDIS_URL takes.
// An empty one means redis://127.0.0.1:6379.
func Connect(ctx context.Context, redisURL string, options ...Option) (*Client, error) {
	e, err := engine.Open(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	var chosen connectOptions
	for _, option := range options {
		option(&chosen)
	}
	e.Store.Archive.UseArchive(chosen.archive)
	return &Client{engine.Own(e), e}, nil
}

// Close closes the client's connections.
func (c *Client) Close() error { return c.engine.Close() }

// Ping reports whether Redis answers, and has neither lost its data nor been set to lose some.
func (c *Client) Ping(ctx context.Context) error {
	if err := c.engine.Store.Halted(); err != nil {
		return err
	}
	return c.engine.Store.Pool.Ping(ctx).Err()
}

// The size of a page when none is asked for, and the largest.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Paging selects a page of a list. The zero value is the first.
type Paging struct {
	Cursor string // the Next of the page before
	Limit  int
}

func (p Paging) limit() (int, error) {
	switch {
	case p.Limit == 0:
		return DefaultLimit, nil
	case p.Limit < 0 || p.Limit > MaxLimit:
		return 0, fmt.Errorf("%w limit %d: it must be from 1 to %d", flow.ErrInvalid, p.Limit, MaxLimit)
	default:
		return p.Limit, nil
	}
}
