package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/proxy"
	"github.com/stride/stride/internal/step"
)

// proxiesKey is a hash: "of:<person>" -> a list of their one proxy, and
// "to:<person>" -> a list of the proxies that name them.
const proxiesKey = "stride:proxies"

func readProxies(ctx context.Context, db redis.Cmdable, field string) (proxies []flow.Proxy, err error) {
	data, err := db.HGet(ctx, proxiesKey, field).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err == nil {
		err = jsonx.Unmarshal(data, &proxies)
	}
	return proxies, err
}

// Proxy returns a person's proxy, whether or not its window has begun or ended.
func (s *Store) Proxy(ctx context.Context, person string) (flow.Proxy, error) {
	found, err := readProxies(ctx, s.Shared, "of:"+person)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("a proxy of %.200q was %w", person, flow.ErrNotFound)
	}
	if err != nil {
		return flow.Proxy{}, err
	}
	return found[0], nil
}

// Principals returns those for whom a person may act now.
func (s *Store) Principals(ctx context.Context, person string) ([]step.Principal, error) {
	return proxy.Principals(person, s.Now(ctx), lookup(ctx, s.Shared, "to:"))
}

func lookup(ctx context.Context, db redis.Cmdable, prefix string) proxy.Lookup {
	return func(person string) ([]flow.Proxy, error) { return readProxies(ctx, db, prefix+person) }
}

// SetProxy replaces a person's proxy; with no To, it only removes it. It refuses
// one that would at some time lead back to that person.
func (s *Store) SetProxy(ctx context.Context, p flow.Proxy) error {
	for {
		err := s.Pool.Watch(ctx, func(tx *redis.Tx) error { return replaceProxy(ctx, tx, p) }, proxiesKey)
		if !errors.Is(err, redis.TxFailedErr) {
			return err
		}
	}
}

func replaceProxy(ctx context.Context, tx *redis.Tx, p flow.Proxy) error {
	old, err := readProxies(ctx, tx, "of:"+p.Person)
	if err != nil {
		return err
	}
	lists := map[string][]flow.Proxy{"of:" + p.Person: nil}
	for _, named := range append(old, p) {
		others, err := readProxies(ctx, tx, "to:"+named.To)
		if err != nil {
			return err
		}
		lists["to:"+named.To] = slices.DeleteFunc(others, func(other flow.Proxy) bool { return other.Person == p.Person })
	}
	if p.To != "" {
		if err := proxy.CheckCycle(p, lookup(ctx, tx, "of:")); err != nil {
			return err
		}
		lists["of:"+p.Person], lists["to:"+p.To] = []flow.Proxy{p}, append(lists["to:"+p.To], p)
	}
	_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for field, list := range lists {
			if len(list) == 0 {
				pipe.HDel(ctx, proxiesKey, field)
				continue
			}
			data, err := jsonx.Marshal(list)
			if err != nil {
				return err
			}
			pipe.HSet(ctx, proxiesKey, field, data)
		}
		return nil
	})
	return err
}
