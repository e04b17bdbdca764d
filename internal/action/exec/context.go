package exec

import (
	"context"
	"sync"
	"time"

	"github.com/stride/stride/internal/action/call"
)

// attemptContext is context.WithDeadline, made when it is first needed. An action
// that only computes never looks at its context, which would cost more than it does.
type attemptContext struct {
	parent   context.Context
	scope    call.Scope
	deadline time.Time

	mu       sync.Mutex
	made     context.Context
	cancel   context.CancelFunc
	finished bool
}

func (c *attemptContext) Deadline() (time.Time, bool) { return c.get().Deadline() }
func (c *attemptContext) Done() <-chan struct{}       { return c.get().Done() }
func (c *attemptContext) Err() error                  { return c.get().Err() }
func (c *attemptContext) Value(key any) any           { return c.get().Value(key) }

func (c *attemptContext) get() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made, c.cancel = context.WithDeadline(call.WithScope(c.parent, &c.scope), c.deadline)
		if c.finished {
			c.cancel()
		}
	}
	return c.made
}

// finish ends the context, for whatever the action has left running.
func (c *attemptContext) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished = true; c.made != nil {
		c.cancel()
	}
}
