package client

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/stride/stride/flow"
)

// Incidents lists the open incidents of a workflow, or with no name of all, in
// groups by version, node and cause, largest first.
func (c *Client) Incidents(ctx context.Context, workflow string, paging Paging) (page flow.Page[flow.IncidentGroup], err error) {
	limit, err := paging.limit()
	if err != nil {
		return page, err
	}
	offset, err := strconv.ParseUint(cmp.Or(paging.Cursor, "0"), 10, 30)
	if err != nil {
		return page, fmt.Errorf("%w cursor: pass the `next` of the page before", flow.ErrInvalid)
	}
	var more bool
	if page.Items, more, err = c.engine.IncidentGroups(ctx, workflow, int(offset), limit); more {
		page.Next = strconv.Itoa(int(offset) + limit)
	}
	return page, err
}

// LocateTasks fills in the Queue and Running of a run's waits, with one more read.
func (c *Client) LocateTasks(ctx context.Context, run *flow.Run) error {
	return c.engine.Store.Tasks.LocateTasks(ctx, run)
}

// Batching has an Op, a Filter that is not empty, a Rate, DryRun, an Actor and a
// Comment; for a retry, Version and Vars; for a skip, Result. An ID makes it
// safe to send again.
type Batching = flow.Batching

// StartBatch selects the runs that match now, and returns. Schedulers then act on
// each at most once, if it still matches. A dry run changes nothing: it counts
// the runs, and says what would become of the first 1,000.
func (c *Client) StartBatch(ctx context.Context, how Batching) (flow.Batch, error) {
	return c.engine.StartBatch(ctx, &how)
}

// Batch returns a batch as it stands, until a week after it has ended.
func (c *Client) Batch(ctx context.Context, id string) (flow.Batch, error) {
	return c.engine.Batch(ctx, id)
}

// Batches returns those that are running, newest first.
func (c *Client) Batches(ctx context.Context) ([]flow.Batch, error) { return c.engine.Batches(ctx) }

// StopBatch ends a batch. The runs that a scheduler has in hand, a quarter of a
// second's worth, are still acted on and counted.
func (c *Client) StopBatch(ctx context.Context, id string) (flow.Batch, error) {
	if err := c.engine.Store.Batches.StopBatch(ctx, id); err != nil {
		return flow.Batch{}, err
	}
	return c.Batch(ctx, id)
}
