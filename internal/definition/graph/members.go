package graph

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/internal/jsonx"
)

// JSON Schema admits any member that it does not mention. Here a member becomes a
// variable, on which a route may skip an approval, so an object whose schema lists
// properties admits no others unless the schema says that it does.

const (
	undeclared = "not declared in the schema: leave it out, or add it to the schema's properties"
	setByNode  = "a node sets this variable: leave it out"
)

// CheckSupplied refuses the members of an object that its sender may not supply.
// vars is the whole input of which they are part, as [Schema.Apply] returned it.
func (g *Graph) CheckSupplied(supplied json.RawMessage, vars map[string]json.RawMessage) error {
	if g.Input == nil && len(g.protected) == 0 {
		return nil
	}
	return g.Input.limit(func() error {
		var buffer [4]*jsonschema.Schema
		root := g.inputSchemas(buffer[:0], vars)
		var found []fault
		for name := range jsonx.EachMember(supplied) {
			found = append(found, root.checkMember(name, vars[name], g.protected)...)
		}
		return summarize(found)
	})
}

// Protects reports whether only nodes may set a variable, unless the input's schema names it.
func (g *Graph) Protects(name string) bool { return g.protected[name] }

// DropProtected removes from a valid input the variables that only nodes may set.
func (g *Graph) DropProtected(vars map[string]json.RawMessage) error {
	return g.Input.limit(func() error {
		root := g.inputSchemas(nil, vars)
		maps.DeleteFunc(vars, func(name string, _ json.RawMessage) bool { return g.protected[name] && !root.names(name) })
		return nil
	})
}

func (g *Graph) inputSchemas(buffer schemas, vars map[string]json.RawMessage) schemas {
	if g.Input == nil {
		return nil
	}
	return buffer.with(g.Input.compiled).expand(func() json.RawMessage { return jsonx.Object(vars) })
}

// CheckForm checks the data of a vote at an approval node that has a form.
func (g *Graph) CheckForm(n *Node, data json.RawMessage) error {
	form := n.Approval.Form
	if err := form.Check(data); err != nil {
		return err
	}
	return form.limit(func() error { return summarize(schemas{form.compiled}.check(data, g.protected)) })
}

var presenceTest = regexp.MustCompile(`\bhas\s*\(\s*([\pL\pM\pN_]+)\s*\)`)

// protect settles which variables an input cannot supply undeclared: all that nodes set.
// With no schema, a variable may be meant to come from both, as a counter does. Then only
// those are protected whose absence the definition tests, and only if it has an approval to
// skip, or a child that may have one.
func (c *compiler) protect(root *value) {
	if c.graph.Input != nil {
		c.graph.protected = c.assigned
		return
	}
	if !slices.ContainsFunc(c.graph.Nodes, func(n *Node) bool { return n.Type == Approval || n.Workflow != "" }) {
		return
	}
	c.graph.protected = map[string]bool{}
	root.eachString(func(v *value) {
		for _, test := range presenceTest.FindAllStringSubmatch(v.text, -1) {
			if c.assigned[test[1]] {
				c.graph.protected[test[1]] = true
			}
		}
	})
}

// schemas are those that apply to one value, which is valid for each.
type schemas []*jsonschema.Schema

// with adds the schemas among candidates, which the library types as any if they may be booleans or lists.
func (all schemas) with(candidates ...any) schemas {
	for _, candidate := range candidates {
		if s, _ := candidate.(*jsonschema.Schema); s != nil && !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}

// expand adds all that applies along with them. An alternative that the value does
// not match declares nothing, as nothing has checked the members that it lists.
func (all schemas) expand(value func() json.RawMessage) schemas {
	var raw json.RawMessage
	read := func() json.RawMessage {
		if raw == nil {
			raw = value()
		}
		return raw
	}
	for i := 0; i < len(all); i++ {
		s := all[i]
		all = all.with(s.Ref, s.RecursiveRef)
		if s.DynamicRef != nil {
			all = all.with(s.DynamicRef.Ref)
		}
		for _, part := range s.AllOf {
			all = all.with(part)
		}
		for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
			if validate(alternative, read()) == nil {
				all = all.with(alternative)
			}
		}
		if s.If != nil && validate(s.If, read()) == nil {
			all = all.with(s.Then)
		} else if s.If != nil {
			all = all.with(s.Else)
		}
		for name, dependent := range s.DependentSchemas {
			if jsonx.Member(read(), name) != nil {
				all = all.with(dependent)
			}
		}
		for name, dependent := range s.Dependencies {
			if jsonx.Member(read(), name) != nil {
				all = all.with(dependent)
			}
		}
	}
	return all
}

// check finds the undeclared members of a value, at any depth.
func (all schemas) check(raw json.RawMessage, protected map[string]bool) (found []fault) {
	kind := jsonx.Kind(raw)
	if len(all) == 0 || kind != "object" && kind != "list" {
		return nil
	}
	all = all.expand(func() json.RawMessage { return raw })
	if kind == "list" {
		return all.checkItems(raw)
	}
	if !all.listsProperties() {
		protected = nil // such a form leaves it to its node to say what the data holds
	}
	for name, value := range jsonx.EachMember(raw) {
		found = append(found, all.checkMember(name, value, protected)...)
	}
	return found
}

func (all schemas) checkMember(name string, value json.RawMessage, protected map[string]bool) []fault {
	var buffer [4]*jsonschema.Schema
	inner, admitted := all.ofMember(buffer[:0], name)
	switch {
	case all.names(name):
	case protected[name]:
		return []fault{{[]string{name}, setByNode}}
	case !admitted && all.listsProperties():
		return []fault{{[]string{name}, undeclared}}
	}
	return under(name, inner.check(value, nil))
}

func (all schemas) checkItems(list json.RawMessage) (found []fault) {
	if !slices.ContainsFunc(all, func(s *jsonschema.Schema) bool {
		return s.Items != nil || s.Items2020 != nil || s.PrefixItems != nil || s.UnevaluatedItems != nil
	}) {
		return nil
	}
	items, _ := jsonx.Items(list) // it is clean
	for i, item := range items {
		var buffer [4]*jsonschema.Schema
		if inside := all.ofItem(buffer[:0], i).check(item, nil); inside != nil {
			found = append(found, under(strconv.Itoa(i), inside)...)
		}
	}
	return found
}

func under(step string, found []fault) []fault {
	for i := range found {
		found[i].path = slices.Insert(found[i].path, 0, step)
	}
	return found
}

func (all schemas) listsProperties() bool {
	return slices.ContainsFunc(all, func(s *jsonschema.Schema) bool { return len(s.Properties)+len(s.PatternProperties) > 0 })
}

// names reports whether a schema spells out a member's name.
func (all schemas) names(name string) bool {
	for _, s := range all {
		if s.Properties[name] != nil || slices.Contains(s.Required, name) || s.If != nil && s.If.Properties[name] != nil {
			return true
		}
		for _, required := range s.DependentRequired {
			if slices.Contains(required, name) {
				return true
			}
		}
		for _, dependent := range s.Dependencies {
			if required, _ := dependent.([]string); slices.Contains(required, name) {
				return true
			}
		}
	}
	return false
}

// ofMember returns the schemas of a member, and whether any keyword admits it.
func (all schemas) ofMember(inner schemas, name string) (_ schemas, admitted bool) {
	for _, s := range all {
		listed := s.Properties[name] != nil
		inner = inner.with(s.Properties[name])
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(name) {
				inner, listed = inner.with(property), true
			}
		}
		if !listed {
			inner = inner.with(s.AdditionalProperties)
		}
		admitted = admitted || listed || s.AdditionalProperties != nil
	}
	if admitted {
		return inner, true
	}
	for _, s := range all {
		inner = inner.with(s.UnevaluatedProperties)
	}
	return inner, len(inner) > 0
}

func (all schemas) ofItem(inner schemas, i int) schemas {
	for _, s := range all {
		first, rest := s.PrefixItems, []any{s.Items, s.Items2020, s.AdditionalItems}
		if tuple, ok := s.Items.([]*jsonschema.Schema); ok {
			first = tuple
		}
		if i < len(first) {
			inner = inner.with(first[i])
		} else {
			inner = inner.with(rest...)
		}
	}
	if len(inner) == 0 {
		for _, s := range all {
			inner = inner.with(s.UnevaluatedItems)
		}
	}
	return inner
}
