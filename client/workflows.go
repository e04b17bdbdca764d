package client

import (
	"context"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// Published names a version of a workflow.
type Published struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
}

// Publish makes a definition the one with which new runs start, in every
// process at once. Content that was published before keeps its version.
func (c *Client) Publish(ctx context.Context, w *flow.Workflow) (Published, error) {
	if err := w.CheckPublishable(); err != nil {
		return Published{}, err
	}
	revision, err := c.engine.Store.Definitions.Publish(ctx, graph.Of(w))
	return Published{revision.Workflow, revision.Version}, err
}

// Workflow returns a version of a workflow, and its number. Version 0 is the
// current one.
func (c *Client) Workflow(ctx context.Context, name string, version int) (*flow.Workflow, int, error) {
	if version == 0 {
		current, err := c.engine.Store.Definitions.Current(ctx, name)
		if err != nil {
			return nil, 0, err
		}
		version = current.Version
	}
	source, err := c.engine.Store.Definitions.Source(ctx, name, version)
	if err != nil {
		return nil, 0, err
	}
	w, err := flow.Parse(source)
	return w, version, err
}

// Workflows lists the current version of each workflow, by name.
func (c *Client) Workflows(ctx context.Context, paging Paging) (flow.Page[Published], error) {
	page := flow.Page[Published]{Items: []Published{}}
	limit, err := paging.limit()
	if err != nil {
		return page, err
	}
	revisions, err := c.engine.Store.Definitions.Workflows(ctx, paging.Cursor, limit+1)
	if len(revisions) > limit {
		revisions = revisions[:limit]
		page.Next = revisions[limit-1].Workflow
	}
	for _, r := range revisions {
		page.Items = append(page.Items, Published{r.Workflow, r.Version})
	}
	return page, err
}
