package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/proxy"
)

// proxiesKey is a hash: "of:<person>" -> a list of their one proxy, and
// "to:<person>" -> a list of the proxies that name them.
const proxiesKey = "stride:proxies"

var swapProxiesSource = lua("swap_proxies")

// proxyReader remembers each field that it has read, with its value.
type proxyReader struct {
	store *Auth
	read  []any
}

func (r *proxyReader) field(ctx context.Context, field string) (proxies []flow.Proxy, err error) {
	data, err := r.store.conn.Shared.HGet(ctx, proxiesKey, field).Bytes()
	if r.read = append(r.read, field, data); errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err == nil {
		err = jsonx.Unmarshal(data, &proxies)
	}
	return proxies, err
}

func (r *proxyReader) lookup(ctx context.Context, prefix string) proxy.Lookup {
	return func(person string) ([]flow.Proxy, error) { return r.field(ctx, prefix+person) }
}

// Proxy returns a person's proxy, whether or not its window has begun or ended.
func (s *Auth) Proxy(ctx context.Context, person string) (flow.Proxy, error) {
	found, err := (&proxyReader{store: s}).field(ctx, "of:"+person)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("a proxy of %.200q was %w", person, flow.ErrNotFound)
	}
	if err != nil {
		return flow.Proxy{}, err
	}
	return found[0], nil
}

// Principals returns those for whom a person may act now.
func (s *Auth) Principals(ctx context.Context, person string) ([]step.Principal, error) {
	return proxy.Principals(person, s.conn.Now(ctx), (&proxyReader{store: s}).lookup(ctx, "to:"))
}

// SetProxy replaces a person's proxy; with no To, it only removes it. It refuses
// one that would at some time lead back to that person. Either may take access
// away, so it writes and waits as revoke does.
func (s *Auth) SetProxy(ctx context.Context, p flow.Proxy) error {
	nearest, err := s.conn.Nearest(ctx, proxiesKey)
	if err != nil {
		return err
	}
	replicas, unconfirmed := s.conn.replicasNeeded(ctx, nearest)
	for {
		r := &proxyReader{store: s}
		writes, err := r.replace(ctx, p)
		if err != nil {
			return err
		}
		args := slices.Concat([]any{len(r.read) / 2}, r.read, writes)
		reply := s.conn.ConfirmingAt(proxiesKey, replicas).Eval(ctx, swapProxiesSource, []string{proxiesKey}, args...)
		if reply.Val() != int64(0) {
			return cmp.Or(reply.Err(), unconfirmed)
		}
	}
}

// replace returns the fields that change with a person's proxy, each with its new value.
func (r *proxyReader) replace(ctx context.Context, p flow.Proxy) (writes []any, err error) {
	old, err := r.field(ctx, "of:"+p.Person)
	if err != nil {
		return nil, err
	}
	lists := map[string][]flow.Proxy{"of:" + p.Person: nil}
	for _, named := range append(old, p) {
		others, err := r.field(ctx, "to:"+named.To)
		if err != nil {
			return nil, err
		}
		lists["to:"+named.To] = slices.DeleteFunc(others, func(other flow.Proxy) bool { return other.Person == p.Person })
	}
	if p.To != "" {
		if err := proxy.CheckCycle(p, r.lookup(ctx, "of:")); err != nil {
			return nil, err
		}
		lists["of:"+p.Person], lists["to:"+p.To] = []flow.Proxy{p}, append(lists["to:"+p.To], p)
	}
	for field, list := range lists {
		var data []byte
		if len(list) > 0 {
			if data, err = jsonx.Marshal(list); err != nil {
				return nil, err
			}
		}
		writes = append(writes, field, data)
	}
	return writes, nil
}
