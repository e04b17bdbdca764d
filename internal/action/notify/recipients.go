package notify

import (
	"context"
	"errors"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step/proxy"
	"github.com/stride/stride/internal/store"
)

// recipient is a person, or with no name a mailbox.
type recipient struct {
	address string
	actor   flow.Actor
	decides bool     // false for a mailbox, and for someone who may only view
	started bool     // it is the run's starter, who may not decide
	tokens  []string // the IDs of those that the address and the right come from
}

// identity is the same on every attempt, whatever happens to a person's address.
func (r *recipient) identity() string {
	if r.actor.Name != "" {
		return "user:" + r.actor.Name
	}
	return "mailbox:" + strings.ToLower(r.address)
}

func isAddress(text string) bool {
	parsed, err := netmail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

// directory finds out where mail goes.
type directory struct {
	store  *store.Auth
	domain string
}

// withProxies adds to a request's recipients those who stand in for them now.
func (d directory) withProxies(ctx context.Context, note *flow.Notification, to []string) ([]string, error) {
	now, to := d.store.Now(ctx), slices.Clone(to)
	for i := 0; i < len(to) && note.AsksToDecide(); i++ {
		person, named := strings.CutPrefix(to[i], "user:")
		if !named {
			continue
		}
		p, err := d.store.Proxy(ctx, person)
		if err != nil && !errors.Is(err, flow.ErrNotFound) {
			return nil, err
		}
		if standIn := "user:" + p.To; proxy.Covers(p, now) && !slices.Contains(to, standIn) && (p.To != note.Starter || note.AllowSelf) {
			to = append(to, standIn)
		}
	}
	return to, nil
}

// markStarter takes the right to decide from whoever gets the starter's mail,
// under whatever name.
func (d directory) markStarter(ctx context.Context, note *flow.Notification, all []recipient) error {
	if note.Starter == "" || note.AllowSelf || !note.AsksToDecide() {
		return nil
	}
	starter, err := d.user(ctx, note.Starter)
	for i := range all {
		r := &all[i]
		r.started = strings.EqualFold(r.actor.Name, note.Starter) || len(starter) > 0 && strings.EqualFold(r.address, starter[0].address)
	}
	return err
}

// resolve returns each recipient once, and the entries that have no address.
func (d directory) resolve(ctx context.Context, to []string) (all []recipient, unknown []string, err error) {
	index, reached := map[string]int{}, map[string]bool{}
	for _, entry := range to {
		found, err := d.lookUp(ctx, entry)
		if err != nil {
			return nil, nil, err
		}
		if len(found) == 0 {
			unknown = append(unknown, entry)
		}
		for _, r := range found {
			if i, seen := index[r.identity()]; seen {
				all[i].merge(r)
				continue
			}
			index[r.identity()], all = len(all), append(all, r)
			if r.actor.Name != "" {
				reached[strings.ToLower(r.address)] = true
			}
		}
	}
	all = slices.DeleteFunc(all, func(r recipient) bool { return r.actor.Name == "" && reached[strings.ToLower(r.address)] })
	return all, unknown, nil
}

// merge adds another seat of the same person.
func (r *recipient) merge(other recipient) {
	if other.decides {
		r.decides = true
		r.actor.Groups = union(r.actor.Groups, other.actor.Groups...)
		r.tokens = union(r.tokens, other.tokens...)
	}
}

func union(set []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more))))
}

func (d directory) lookUp(ctx context.Context, entry string) ([]recipient, error) {
	if group, ok := strings.CutPrefix(entry, "group:"); ok {
		return d.members(ctx, group)
	}
	if name, ok := strings.CutPrefix(entry, "user:"); ok {
		return d.user(ctx, name)
	}
	if parsed, err := netmail.ParseAddress(entry); err == nil && isAddress(parsed.Address) {
		return []recipient{{address: parsed.Address}}, nil
	}
	return d.user(ctx, entry)
}

func (d directory) user(ctx context.Context, name string) ([]recipient, error) {
	tokens, err := d.store.TokensOf(ctx, "user:"+name)
	if err != nil {
		return nil, err
	}
	r := holder(name, tokens)
	if len(tokens) == 0 { // being named is then enough to decide, except for a leaver
		revoked, err := d.store.Revoked(ctx, name)
		if err != nil {
			return nil, err
		}
		r.decides = !revoked
	}
	if isAddress(name) {
		r.address = name
	}
	if r.address == "" {
		return d.atDomain(name, r), nil
	}
	return []recipient{r}, nil
}

func (d directory) members(ctx context.Context, group string) (found []recipient, err error) {
	tokens, err := d.store.TokensOf(ctx, "group:"+group)
	if err != nil {
		return nil, err
	}
	byName := map[string][]flow.Token{}
	for _, token := range tokens {
		byName[token.Name] = append(byName[token.Name], token)
	}
	for name, held := range byName {
		if r := holder(name, held); r.address != "" {
			if r.decides {
				r.actor.Groups = []string{group}
			}
			found = append(found, r)
		}
	}
	if len(found) == 0 {
		return d.atDomain(group, recipient{}), nil
	}
	return found, nil
}

func (d directory) atDomain(name string, r recipient) []recipient {
	if r.address = name + "@" + d.domain; !isAddress(r.address) {
		return nil
	}
	return []recipient{r}
}

// holder describes a person by the newest of their tokens that has an address,
// and the newest that may decide.
func holder(name string, tokens []flow.Token) recipient {
	r := recipient{actor: flow.Actor{Name: name}}
	if i := slices.IndexFunc(tokens, func(t flow.Token) bool { return t.Email != "" }); i >= 0 {
		r.address, r.tokens = tokens[i].Email, []string{tokens[i].ID}
	}
	if i := slices.IndexFunc(tokens, func(t flow.Token) bool { return t.Role != flow.RoleViewer }); i >= 0 {
		r.decides, r.tokens = true, union(r.tokens, tokens[i].ID)
	}
	return r
}
