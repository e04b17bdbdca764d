package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

// A scheduler lets at most 10,000 held starts a second try again.
const (
	unholdEvery = 100 * time.Millisecond
	unholdBatch = 1000
	// Into a full Redis, few enough for the next reading to see what they take.
	unholdWhenFull = 50
)

// overload refuses a new run.
type overload struct {
	cause  string // store.MemoryCause, or a queue
	detail string
}

func (o *overload) Error() string { return flow.ErrOverloaded.Error() + ": " + o.detail }

func (o *overload) Unwrap() error { return flow.ErrOverloaded }

// admit refuses a new run if Redis is nearly full, or a queue that its workflow
// uses is too long. A pool of workers that is down stops only its own workflows.
func (e *Engine) admit(ctx context.Context, workflow string, input []byte, queued bool) error {
	if err := e.Store.Halted(); err != nil { // an emptied Redis would say that there is no such workflow
		return err
	}
	c, err := e.Store.Capacity.ConditionsFor(ctx, input)
	if err != nil {
		return err
	}
	if h := c.Full; h != nil && (!queued || !c.FullOfStarts) {
		return &overload{store.MemoryCause, fmt.Sprintf("Redis uses %d of its %d MiB, and the rest is kept for runs in flight; raise its maxmemory, or set an archive or a retention",
			h.UsedMemory>>20, h.MaxMemory>>20)}
	}
	for name, pending := range c.Backlogs {
		if pending < c.MaxBacklog {
			continue
		}
		if used, err := e.uses(ctx, workflow, name); err != nil {
			return err
		} else if used {
			return &overload{name, fmt.Sprintf("queue %q has %d pending tasks, and the limit is %d (STRIDE_MAX_BACKLOG)", name, pending, c.MaxBacklog)}
		}
	}
	return nil
}

func (e *Engine) uses(ctx context.Context, workflow, queue string) (bool, error) {
	if queue == tasks.SchedulerQueue {
		return true, nil
	}
	revision, err := e.Store.Definitions.Current(ctx, workflow)
	if err != nil {
		return false, err
	}
	g, err := e.graph(ctx, revision)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(g.Nodes, func(n *graph.Node) bool { return n.Call != nil && tasks.QueuePrefix+n.Call.Queue == queue }), nil
}

// unhold lets the plain Asynq starts that were refused try again, as far as there is room.
func (e *Engine) unhold(ctx context.Context) error {
	causes, err := asynqx.Held(ctx, e.Store.Redis)
	if err != nil || len(causes) == 0 {
		return err
	}
	c, err := e.Store.Capacity.Conditions(ctx)
	for i := 0; i < len(causes) && err == nil; i++ {
		if room := roomFor(c, causes[i]); room > 0 {
			err = asynqx.Unhold(ctx, e.Store.Redis, tasks.SchedulerQueue, causes[i], int(room))
		}
	}
	return err
}

func roomFor(c *store.Conditions, cause string) int64 {
	room := (c.MaxBacklog - max(c.Backlogs[cause], c.Backlogs[tasks.SchedulerQueue]) + 1) / 2
	switch {
	case c.Full == nil:
		return min(room, unholdBatch)
	case c.FullOfStarts || cause != store.MemoryCause: // those will then be held for memory, and count
		return min(room, unholdWhenFull)
	default:
		return 0
	}
}
