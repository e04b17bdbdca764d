package inproc

import (
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/proxy"
	"github.com/stride/stride/internal/step/wire"
)

// SetProxy replaces a person's out-of-office proxy, for the run and all that are
// above and below it. With no From it begins now, and with no To it is removed.
// One that would lead round in a circle gives flow.ErrConflict.
func (r *Run) SetProxy(p flow.Proxy) error {
	f := r.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if p.To == "" {
		delete(f.proxies, graph.PersonName(p.Person))
		return nil
	}
	p, err := proxy.Checked(p, f.clock.now())
	if err == nil {
		err = proxy.CheckCycle(p, f.proxiesBy(func(p flow.Proxy) string { return p.Person }))
	}
	if err != nil {
		return err
	}
	if f.proxies == nil {
		f.proxies = map[string]flow.Proxy{}
	}
	f.proxies[p.Person] = p
	return nil
}

func (f *family) proxiesBy(field func(flow.Proxy) string) proxy.Lookup {
	return func(person string) (found []flow.Proxy, _ error) {
		for _, name := range slices.Sorted(maps.Keys(f.proxies)) {
			if p := f.proxies[name]; field(p) == person {
				found = append(found, p)
			}
		}
		return found, nil
	}
}

// who takes the lock.
func (f *family) who(actor flow.Actor) step.Who {
	f.mu.Lock()
	defer f.mu.Unlock()
	who := step.Who{Actor: wire.Actor(actor)}
	if len(f.proxies) > 0 {
		naming := f.proxiesBy(func(p flow.Proxy) string { return p.To })
		who.Principals, _ = proxy.Principals(who.Name, f.clock.now(), naming) // the lookup cannot fail
	}
	return who
}

// Inbox returns the approvals among Requests on which someone may vote now, as a
// proxy too.
func (r *Run) Inbox(actor flow.Actor) []Request {
	who, requests := r.family.who(actor), r.Requests()
	r.family.mu.Lock()
	defer r.family.mu.Unlock()
	return slices.DeleteFunc(requests, func(request Request) bool {
		_, seq, _ := step.SplitApprovalID(request.ID)
		return request.Approval == nil || !r.family.find(request.Run).state.MayDecide(seq, who)
	})
}
