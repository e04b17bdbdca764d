package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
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

// Principals returns those for whom a person may act now: whoever names them as
// proxy, and whoever names one of those.
func (s *Store) Principals(ctx context.Context, person string) ([]string, error) {
	now, people := s.Now(ctx), []string{person}
	for i := 0; i < len(people); i++ {
		proxies, err := readProxies(ctx, s.Shared, "to:"+people[i])
		if err != nil {
			return nil, err
		}
		for _, p := range proxies {
			if !now.Before(p.From) && now.Before(p.Until) && !slices.Contains(people, p.Person) {
				people = append(people, p.Person)
			}
		}
	}
	return people[1:], nil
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
		if err := checkCycle(ctx, tx, p); err != nil {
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

// checkCycle follows the proxies from p for as long as their windows overlap.
func checkCycle(ctx context.Context, db redis.Cmdable, p flow.Proxy) error {
	chain, from, until := []string{p.Person, p.To}, p.From, p.Until
	for last := p.To; last != p.Person; chain = append(chain, last) {
		next, err := readProxies(ctx, db, "of:"+last)
		if err != nil || len(next) == 0 {
			return err
		}
		from, until = slices.MaxFunc([]time.Time{from, next[0].From}, time.Time.Compare), slices.MinFunc([]time.Time{until, next[0].Until}, time.Time.Compare)
		if !from.Before(until) {
			return nil
		}
		last = next[0].To
	}
	return fmt.Errorf("%w: the proxies would go round in a circle: %q", flow.ErrConflict, chain)
}
