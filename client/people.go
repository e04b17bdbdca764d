package client

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/proxy"
	"github.com/stride/stride/internal/step/wire"
)

// SetProxy replaces a person's out-of-office proxy, and returns it as stored.
// With no From it begins now. One that would lead round in a circle gives
// flow.ErrConflict.
func (c *Client) SetProxy(ctx context.Context, p flow.Proxy) (flow.Proxy, error) {
	p, err := proxy.Checked(p, c.engine.Store.Now(ctx))
	if err != nil {
		return p, err
	}
	return p, c.engine.Store.Auth.SetProxy(ctx, p)
}

// Proxy returns a person's proxy, or flow.ErrNotFound.
func (c *Client) Proxy(ctx context.Context, person string) (flow.Proxy, error) {
	person, err := wire.Person("person", person)
	if err != nil {
		return flow.Proxy{}, err
	}
	return c.engine.Store.Auth.Proxy(ctx, person)
}

// ClearProxy removes a person's proxy, if they have one.
func (c *Client) ClearProxy(ctx context.Context, person string) error {
	person, err := wire.Person("person", person)
	if err != nil {
		return err
	}
	return c.engine.Store.Auth.SetProxy(ctx, flow.Proxy{Person: person})
}

// HandOver gives d.To every seat that a leaver holds by name, open or still to
// come. d.Actor must be an admin or the leaver. A seat that d.To may not have,
// as on a request of their own, stays and has an error in its outcome. Approvals
// that open later still name the leaver: SetProxy covers those.
func (c *Client) HandOver(ctx context.Context, leaver string, d flow.Decision) (outcomes []Outcome, err error) {
	var badLeaver, badHeir error
	d.For, badLeaver = wire.Person("person", leaver)
	d.To, badHeir = wire.Person("to", d.To)
	if err := cmp.Or(badLeaver, badHeir); err != nil {
		return nil, err
	}
	if !d.Actor.Admin && wire.Actor(d.Actor).Name != d.For {
		return nil, fmt.Errorf("%w: %q can hand over only their own work", flow.ErrForbidden, d.Actor.Name)
	}
	lists := []string{step.Inbox(step.User(d.For)), step.Upcoming(step.User(d.For))}
	for paging := (Paging{Limit: MaxBatch}); ; {
		ids, err := c.list(ctx, lists, paging)
		if err != nil {
			return outcomes, err
		}
		more, err := c.DecideAll(ctx, ids.Items, flow.Handover, d)
		if outcomes, paging.Cursor = append(outcomes, more...), ids.Next; err != nil || ids.Next == "" {
			return outcomes, err
		}
	}
}
