package graph

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/stride/stride/internal/definition/expr"
)

// target reads the name of a node.
func (f field) target() *Node {
	name, ok := f.text()
	if n := f.graph.byName[name]; ok && n != nil {
		return n
	}
	f.partial = true
	if ok {
		meant := f.nearest(name, f.nodeNames)
		f.problem("no node %q%s", name, didYouMean(meant))
		f = f.with(&value{kind: kindString, text: meant})
	}
	if f.given() {
		f.skip()
	}
	return nil
}

// route reads a node name or a list of cases.
func (f field) route(visible outcome) Route {
	if !f.given() {
		return nil
	}
	items := []field{f}
	if f.value.height > 0 || f.value.kind == kindNull {
		items = f.cases("a node name or a list of {when, to, set}")
	}
	var route Route
	settled := false
	for _, item := range items {
		if settled {
			item.problem("this case is never taken, as one before it has no when (to take several at once, use a parallel node)")
		}
		c, always := item.routeCase(&f.owner.routes, visible, "when", "to", "set")
		route, settled = append(route, c), settled || always
	}
	return route
}

// cases reads a list that has to lead somewhere.
func (f field) cases(want string) []field {
	items, ok := f.list(want)
	if ok && len(items) == 0 {
		f.problem("want %s, got an empty list", want)
	}
	if len(items) == 0 {
		f.partial = true
		f.skip()
	}
	return items
}

// routeCase reads a node name or an object with the given keys, and records
// its edge. It also reports whether the case is written with no condition.
func (f field) routeCase(edges *[]edge, visible outcome, keys ...string) (c Case, always bool) {
	to, always := f, true
	if f.value.kind == kindObject {
		object, _ := f.object(keys...)
		c.When = object.get("when").condition(visible)
		c.Set = object.get("set").assignments(visible)
		to = f.with(object.need("to").value)
		always = !object.get("when").given() && len(object.values) == len(f.value.members)
	}
	if c.To = to.target(); c.To != nil {
		*edges = append(*edges, edge{to, c.To})
	}
	return c, always
}

func (f field) condition(visible outcome) *expr.Condition {
	source, ok := f.text()
	if !ok {
		return nil
	}
	condition, err := expr.CompileCondition(source)
	if err != nil {
		f.problem("%v", err)
		return new(expr.Condition) // nil would pass for a case that is always taken
	}
	f.reads(condition.Names(), visible)
	return condition
}

func (f field) template(visible outcome) *expr.Template {
	return f.templateBy(expr.CompileTemplate, visible)
}

func (f field) templateBy(compile func(json.RawMessage) (*expr.Template, error), visible outcome) *expr.Template {
	if !f.given() {
		return nil
	}
	template, err := compile(f.value.json())
	if err != nil {
		f.templateProblems(err)
		return nil
	}
	f.reads(template.Names(), visible)
	return template
}

// templateProblems reports each bad expression of a template at its own place.
func (f field) templateProblems(whole error) {
	before := len(f.problems)
	f.value.eachString(func(v *value) {
		if _, err := expr.CompileTemplate(v.json()); err != nil {
			f.with(v).problem("%v", err)
		}
	})
	if len(f.problems) == before {
		f.problem("%v", whole)
	}
}

// checkedTemplate reads a template, and checks its value now if it is constant.
func (f field) checkedTemplate(check func(json.RawMessage) error) *expr.Template {
	template := f.template(nothing)
	if constant, ok := constantOf(template); ok {
		if err := check(constant); err != nil {
			f.problem("%v", err)
		}
	}
	return template
}

func constantOf(template *expr.Template) (json.RawMessage, bool) {
	if template == nil {
		return nil, false
	}
	return template.Constant()
}

func (f field) assignments(visible outcome) []Assignment {
	if !f.is(kindObject, "an object of variables and their values") {
		return nil
	}
	var list []Assignment
	for _, m := range f.value.members {
		list = append(list, Assignment{
			Name:  f.with(m.name()).variable(),
			Value: f.child(m.key, m.value).template(visible),
		})
	}
	slices.SortFunc(list, func(a, b Assignment) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// textTemplate reads a template that is written as text.
func (f field) textTemplate() *expr.Template {
	if _, ok := f.text(); !ok {
		return nil
	}
	return f.template(nothing)
}
