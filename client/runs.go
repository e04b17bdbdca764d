package client

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// Run returns a run as it stands.
func (c *Client) Run(ctx context.Context, id string) (flow.Run, error) {
	return c.engine.Run(ctx, id)
}

// Wait returns a run once it has ended, or it or a child needs someone: for a
// decision or a signal, to mend an incident, or to end a pause.
func (c *Client) Wait(ctx context.Context, id string) (flow.Run, error) {
	return c.engine.Wait(ctx, id, store.NeedsSomeone)
}

// Result returns a run once it has ended, with whatever status.
func (c *Client) Result(ctx context.Context, id string) (flow.Run, error) {
	return c.engine.Wait(ctx, id, store.Ended)
}

// RunFilter selects runs. An empty field selects all.
type RunFilter struct {
	Workflow string
	Status   flow.Status
	Starter  string // the runs that this person started, without their children
	Paging
}

// Runs lists runs, newest first. A page may be short, or empty, and still have a Next.
// It holds archived runs only if the client was made WithArchive.
func (c *Client) Runs(ctx context.Context, filter RunFilter) (flow.Page[flow.RunSummary], error) {
	page := flow.Page[flow.RunSummary]{Items: []flow.RunSummary{}}
	statuses := flow.Statuses()
	if filter.Status != "" {
		if !slices.Contains(statuses, filter.Status) {
			return page, fmt.Errorf("%w status %.40q: it must be one of %v", flow.ErrInvalid, filter.Status, statuses)
		}
		statuses = []flow.Status{filter.Status}
	}
	lists := make([]string, len(statuses))
	for i, status := range statuses {
		lists[i] = step.RunList(status, filter.Workflow)
	}
	if filter.Starter != "" {
		lists = []string{step.Started(graph.PersonName(filter.Starter))}
	}
	ids, err := c.list(ctx, lists, filter.Paging)
	if err != nil {
		return page, err
	}
	parts := make([]store.Part, len(ids.Items))
	for i, id := range ids.Items {
		parts[i].Run = id
	}
	states, err := c.engine.Store.Archive.FindParts(ctx, parts)
	for _, state := range states {
		if state != nil && slices.Contains(statuses, state.Status()) && (filter.Workflow == "" || filter.Workflow == state.Workflow) {
			page.Items = append(page.Items, state.Summary())
		}
	}
	page.Next = ids.Next
	return page, err
}

func (c *Client) list(ctx context.Context, lists []string, paging Paging) (flow.Page[string], error) {
	limit, err := paging.limit()
	if err != nil {
		return flow.Page[string]{}, err
	}
	return c.engine.Store.Lists.List(ctx, lists, paging.Cursor, limit)
}

// Events lists a run's history, oldest first. The cursor is the seq of the last
// event that the caller has. With no limit, a page holds MaxLimit events.
func (c *Client) Events(ctx context.Context, id string, paging Paging) (page flow.Page[flow.Event], err error) {
	if paging.Limit == 0 {
		paging.Limit = MaxLimit
	}
	limit, err := paging.limit()
	if err != nil {
		return page, err
	}
	var after uint64
	if paging.Cursor != "" {
		if after, err = strconv.ParseUint(paging.Cursor, 10, 30); err != nil {
			return page, fmt.Errorf("%w cursor %.40q: it must be an event's seq", flow.ErrInvalid, paging.Cursor)
		}
	}
	page.Items, err = c.engine.Store.Runs.Events(ctx, id, int(after), limit+1)
	if len(page.Items) > limit {
		page.Items = page.Items[:limit]
		page.Next = strconv.Itoa(page.Items[limit-1].Seq)
	}
	return page, err
}

// WatchStream yields a run's events that follow a seq, as they happen, until the
// run has ended. It outlasts a restart of Redis; after any other error, which
// it yields last, watch again from the last seq. A run may have any number of
// watchers, and does not wait for them.
func (c *Client) WatchStream(ctx context.Context, id string, after int) iter.Seq2[flow.Event, error] {
	return func(yield func(flow.Event, error) bool) {
		watch, err := c.engine.Store.Watches.Watch(ctx, id)
		if err != nil {
			yield(flow.Event{}, err)
			return
		}
		defer watch.Close()
		for after := max(after, 0); ; {
			events, err := watch.Events(ctx, after, watchBatch)
			if err != nil {
				yield(flow.Event{}, err)
				return
			}
			for _, e := range events {
				if !yield(e, nil) {
					return
				}
			}
			if len(events) == 0 {
				return
			}
			after += len(events)
		}
	}
}

const watchBatch = 256
