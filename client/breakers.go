package client

import (
	"context"
	"fmt"
	"slices"

	"github.com/stride/stride/flow"
)

// Breakers lists, by name, the breaker of each dependency that a worker has had.
func (c *Client) Breakers(ctx context.Context, paging Paging) (flow.Page[flow.Breaker], error) {
	limit, err := paging.limit()
	if err != nil {
		return flow.Page[flow.Breaker]{}, err
	}
	all, err := c.engine.Store.Dependencies.Breakers(ctx)
	page := flow.Page[flow.Breaker]{Items: []flow.Breaker{}}
	for _, b := range all {
		if len(page.Items) == limit {
			page.Next = page.Items[limit-1].Name
			break
		}
		if b.Name > paging.Cursor {
			page.Items = append(page.Items, b.Breaker)
		}
	}
	return page, err
}

// SetBreaker forces a breaker open or shut for all workers, or leaves it to them
// again. It gives flow.ErrNotFound for a name that Breakers does not list.
func (c *Client) SetBreaker(ctx context.Context, name string, mode flow.BreakerMode) (flow.Breaker, error) {
	if !slices.Contains([]flow.BreakerMode{flow.ForceOpen, flow.ForceShut, flow.Automatic}, mode) {
		return flow.Breaker{}, fmt.Errorf("%w mode %.40q: it must be open, shut or auto", flow.ErrInvalid, mode)
	}
	if err := c.engine.Store.Dependencies.SetBreaker(ctx, name, mode); err != nil {
		return flow.Breaker{}, err
	}
	all, err := c.engine.Store.Dependencies.Breakers(ctx)
	for _, b := range all {
		if b.Name == name {
			return b.Breaker, nil
		}
	}
	return flow.Breaker{}, err
}
