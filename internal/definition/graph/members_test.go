package graph

import "testing"

func TestUndeclaredMembersAreRefused(t *testing.T) {
	const (
		sets = `{a: {type: action, action: echo, set: {waived: true, n: "${n + 1}"}}}`
		asks = `{a: {type: condition, next: [{when: has(waived), to: b}, {to: b, set: {waived: true, n: "${n + 1}"}}]}, b: {type: approval, assignees: ["user:ann"]}}`
	)
	for _, c := range []struct {
		schema, nodes string
		inputs        map[string]string
	}{
		{`{properties: {n: {}}, required: [m]}`, sets, map[string]string{
			`{"m":1,"n":{"any":1}}`: "ok", `{"m":1,"x":1}`: "!/x: not declared", `{"m":1,"waived":1}`: "!/waived: a node sets",
		}},
		{`{properties: {n: {}}, additionalProperties: true}`, sets, map[string]string{`{"x":1}`: "ok", `{"waived":1}`: "!a node sets"}},
		{`{properties: {n: {}}, unevaluatedProperties: {type: number}}`, sets, map[string]string{`{"x":1}`: "ok", `{"waived":1}`: "!a node sets"}},
		{`{patternProperties: {"^[nw]": {}}}`, sets, map[string]string{`{"w":1}`: "ok", `{"x":1}`: "!not declared", `{"waived":1}`: "!a node sets"}},
		{`{type: object}`, sets, map[string]string{`{"x":1}`: "ok", `{"waived":1}`: "!a node sets"}},
		{`{properties: {n: {items: {properties: {sku: {}}}}}}`, sets, map[string]string{
			`{"n":[{"sku":1}]}`: "ok", `{"n":[{},{"free":1}]}`: "!/n/1/free: not declared",
		}},
		{`{allOf: [{$ref: "#/$defs/a"}, {properties: {b: {}}}], $defs: {a: {properties: {a: {}}}}}`, sets, map[string]string{
			`{"a":1,"b":1}`: "ok", `{"c":1}`: "!/c: not declared",
		}},
		{`{oneOf: [{properties: {kind: {const: a}, a: {}}}, {properties: {kind: {const: b}, b: {}}}]}`, sets, map[string]string{
			`{"kind":"a","a":1}`: "ok", `{"kind":"a","b":1}`: "!/b: not declared",
		}},
		{`{if: {properties: {kind: {const: a}}}, then: {properties: {a: {}}}, else: {properties: {b: {}}}}`, sets, map[string]string{
			`{"kind":"b","b":1}`: "ok", `{"kind":"b","a":1}`: "!/a: not declared",
		}},
		{"", sets, map[string]string{`{"n":1,"x":1,"waived":1}`: "ok"}},
		{"", asks, map[string]string{`{"n":1,"x":1}`: "ok", `{"waived":1}`: "!a node sets"}},
	} {
		source := "name: w\nstart: a\nnodes: " + c.nodes
		if c.schema != "" {
			source += "\ninput: " + c.schema
		}
		g := mustCompile(t, source)
		for input, want := range c.inputs {
			vars, err := g.Input.Apply([]byte(input))
			if err == nil {
				err = g.CheckSupplied([]byte(input), vars)
			}
			checkOutcome(t, c.schema+" with "+input, "ok", err, want)
		}
	}
}
