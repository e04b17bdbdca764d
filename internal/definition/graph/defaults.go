package graph

import (
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/internal/jsonx"
)

// defaults says what one schema fills in. Recursive schemas make cycles of them.
type defaults struct {
	value      json.RawMessage // for a property that is absent; nil for none
	properties map[string]*defaults
	items      *defaults
	also       []*defaults // from $ref and allOf, which apply to the same value
}

// planner gathers the defaults of a schema and of those in it.
type planner map[*jsonschema.Schema]*defaults

// root returns the defaults of a whole schema, or nil if it has none.
func (p planner) root(schema *jsonschema.Schema) *defaults {
	root := p.plan(schema)
	for _, d := range p {
		if d.value != nil {
			return root
		}
	}
	return nil
}

func (p planner) plan(schema *jsonschema.Schema) *defaults {
	if d, planned := p[schema]; planned || schema == nil {
		return d
	}
	d := &defaults{properties: map[string]*defaults{}}
	p[schema] = d
	if schema.Default != nil {
		d.value, _ = jsonx.Encode(*schema.Default) // it was decoded from JSON
	}
	for name, property := range schema.Properties {
		d.properties[name] = p.plan(property)
	}
	if items, ok := schema.Items.(*jsonschema.Schema); ok {
		d.items = p.plan(items)
	} else if len(schema.PrefixItems) == 0 {
		d.items = p.plan(schema.Items2020)
	}
	for _, other := range append([]*jsonschema.Schema{schema.Ref}, schema.AllOf...) {
		if other != nil {
			d.also = append(d.also, p.plan(other))
		}
	}
	return d
}

// check finds the defaults that break their own schema, and so would fail
// every input that relies on them.
func (p planner) check(patterns *matcher) []fault {
	var found []fault
	var f filler
	byLocation := func(a, b *jsonschema.Schema) int { return strings.Compare(a.Location, b.Location) }
	for _, schema := range slices.SortedFunc(maps.Keys(p), byLocation) {
		d := p[schema]
		if d.value == nil || f.err != nil {
			continue
		}
		filled := f.expand(d, d.value)
		err := f.err
		if err == nil {
			err = (&Schema{compiled: schema, patterns: patterns}).Check(filled)
		}
		if err != nil {
			_, pointer, _ := strings.Cut(schema.Location, "#")
			pointer, _ = url.PathUnescape(pointer)
			found = append(found, fault{strings.Split(pointer+"/default", "/")[1:], err.Error()})
		}
	}
	return found
}

// applicable lists d and all that applies along with it, d first.
func (d *defaults) applicable() []*defaults {
	all := []*defaults{d}
	for i := 0; i < len(all); i++ {
		for _, other := range all[i].also {
			if !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all
}

var errEndlessDefaults = errors.New("the schema's defaults nest without end, or add more than 4 MiB")

// filler fills in defaults, and stops at the limits of a value.
type filler struct {
	added int // bytes
	depth int // defaults within defaults
	err   error
}

// object fills members in place, and reports whether it changed any.
func (f *filler) object(d *defaults, members map[string]json.RawMessage) (changed bool) {
	for _, part := range d.applicable() {
		for name, property := range part.properties {
			if filled := f.member(property, members[name]); filled != nil {
				members[name], changed = filled, true
			}
		}
	}
	return changed
}

// member returns the new value of a property, or nil to leave it as it is.
func (f *filler) member(d *defaults, given json.RawMessage) json.RawMessage {
	if given != nil {
		return f.inside(d, given)
	}
	for _, part := range d.applicable() {
		if part.value != nil {
			return f.expand(d, part.value)
		}
	}
	return nil
}

// expand returns a default with the defaults inside it filled in.
func (f *filler) expand(d *defaults, value json.RawMessage) json.RawMessage {
	if f.added += len(value) + len(`"k":,`); f.added > jsonx.MaxValueBytes || f.depth > maxDepth {
		f.err = errEndlessDefaults
	}
	f.depth++
	filled := f.inside(d, value)
	f.depth--
	if filled == nil {
		return value
	}
	return filled
}

// inside returns raw with defaults filled in, or nil if it lacks none.
func (f *filler) inside(d *defaults, raw json.RawMessage) json.RawMessage {
	if f.err != nil || len(d.properties)+len(d.also) == 0 && d.items == nil {
		return nil
	}
	switch jsonx.Kind(raw) {
	case "object":
		if members, err := jsonx.Members(raw); err == nil && f.object(d, members) {
			return jsonx.Object(members)
		}
	case "list":
		if items, err := jsonx.Items(raw); err == nil && f.list(d, items) {
			return jsonx.Array(items)
		}
	}
	return nil
}

func (f *filler) list(d *defaults, items []json.RawMessage) (changed bool) {
	for _, part := range d.applicable() {
		for i := 0; i < len(items) && part.items != nil; i++ {
			if filled := f.inside(part.items, items[i]); filled != nil {
				items[i], changed = filled, true
			}
		}
	}
	return changed
}
