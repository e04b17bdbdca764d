// Package proxy holds the rules of out-of-office proxies, wherever they are kept.
package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
)

// Checked returns a caller's proxy as it is to be kept. With no From it begins now.
func Checked(p flow.Proxy, now time.Time) (flow.Proxy, error) {
	if p.From.IsZero() {
		p.From = now.Truncate(time.Second)
	}
	p.From, p.Until = p.From.UTC(), p.Until.UTC()
	var badPerson, badProxy error
	p.Person, badPerson = wire.Person("person", p.Person)
	p.To, badProxy = wire.Person("to", p.To)
	if err := cmp.Or(badPerson, badProxy); err != nil {
		return p, err
	}
	if !p.Until.After(p.From) || !p.Until.After(now) {
		return p, fmt.Errorf("%w until: it must be in the future, and after `from`", flow.ErrInvalid)
	}
	return p, nil
}

// Covers reports whether a moment is in the proxy's window.
func Covers(p flow.Proxy, t time.Time) bool { return !t.Before(p.From) && t.Before(p.Until) }

// Lookup finds proxies by a person's name.
type Lookup func(person string) ([]flow.Proxy, error)

// Principals returns those for whom a person may act now: whoever names them as
// proxy, and whoever names one of those. naming gives the proxies with that To.
func Principals(person string, now time.Time, naming Lookup) (found []step.Principal, err error) {
	people := []string{person}
	for i := 0; i < len(people); i++ {
		proxies, err := naming(people[i])
		if err != nil {
			return nil, err
		}
		for _, p := range proxies {
			if Covers(p, now) && !slices.Contains(people, p.Person) {
				people, found = append(people, p.Person), append(found, step.Principal{Name: p.Person, Proxy: p.To})
			}
		}
	}
	return found, nil
}

// CheckCycle follows the proxies from p for as long as their windows overlap.
// of gives a person's own proxy, if they have one.
func CheckCycle(p flow.Proxy, of Lookup) error {
	chain, from, until := []string{p.Person, p.To}, p.From, p.Until
	for last := p.To; last != p.Person; chain = append(chain, last) {
		next, err := of(last)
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
