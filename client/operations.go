package client

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine/doctor"
	"github.com/stride/stride/internal/store"
)

// Processes lists the live schedulers and workers. One that was killed stays for up to 25 s.
func (c *Client) Processes(ctx context.Context) ([]flow.Process, error) {
	return c.engine.Store.Processes.Processes(ctx)
}

// Queues lists, by name, those that have had tasks or have a live process.
func (c *Client) Queues(ctx context.Context) ([]flow.Queue, error) {
	alive, err := c.Processes(ctx)
	if err != nil {
		return nil, err
	}
	return c.engine.QueuesServed(ctx, alive)
}

// Stats returns the activity of the last minutes or hours, in at most 120 steps.
// It is for charts: a process that is killed loses its last second of counts.
func (c *Client) Stats(ctx context.Context, span time.Duration) (flow.Stats, error) {
	if span < time.Minute || span > store.SlotsLast {
		return flow.Stats{}, fmt.Errorf("%w span %v: it must be from a minute to %v", flow.ErrInvalid, span, store.SlotsLast)
	}
	return c.engine.Stats(ctx, span)
}

// Doctor examines Redis, the processes' clocks, and whether the live workers offer
// all that the queues and the current workflows need.
func (c *Client) Doctor(ctx context.Context) ([]flow.Finding, error) {
	return doctor.Examine(ctx, c.engine)
}

// TraceID returns the ID of a run's trace. It is empty if the run is not sampled,
// or if neither its starter nor this process traces.
func (c *Client) TraceID(ctx context.Context, run string) (string, error) {
	return c.engine.TraceID(ctx, run)
}

// Version is one version of a workflow.
type Version struct {
	Published
	Current bool `json:"current"`
}

// Versions lists a workflow's versions, newest first.
func (c *Client) Versions(ctx context.Context, workflow string, paging Paging) (page flow.Page[Version], err error) {
	limit, err := paging.limit()
	if err != nil {
		return page, err
	}
	current, err := c.engine.Store.Definitions.Current(ctx, workflow)
	if err != nil {
		return page, err
	}
	next, err := c.engine.Store.Definitions.LastVersion(ctx, workflow)
	if err == nil && paging.Cursor != "" {
		last := next
		if next, err = strconv.Atoi(paging.Cursor); err != nil || next < 1 || next > last {
			return page, fmt.Errorf("%w cursor: pass the `next` of the page before", flow.ErrInvalid)
		}
	}
	for ; next > 0 && len(page.Items) < limit; next-- {
		page.Items = append(page.Items, Version{Published{workflow, next}, next == current.Version})
	}
	if next > 0 {
		page.Next = strconv.Itoa(next)
	}
	return page, err
}
