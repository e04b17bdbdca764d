package graph

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/stride/stride/internal/jsonx"
)

const (
	schemaURL = "stride:///schema"
	// maxSubschemas bounds the quadratic time in which the library compiles them.
	maxSubschemas = 5_000
)

// openingKeywords can admit members that `properties` does not list.
var openingKeywords = strings.Fields(`additionalProperties unevaluatedProperties patternProperties
	$ref $dynamicRef $recursiveRef allOf anyOf oneOf if dependentSchemas dependentRequired dependencies`)

// input compiles the input schema, and reports whether it names every variable
// that an input is meant to have.
func (c *compiler) input(f field) (closed bool) {
	if c.graph.Input = f.schema(); c.graph.Input == nil {
		return false
	}
	compiled := c.graph.Input.compiled
	if compiled.Types != nil && !slices.Contains(compiled.Types.ToStrings(), "object") {
		f.child("type", f.value.get("type")).problem("must be object, since the input's properties become the variables")
	}
	for _, name := range compiled.Required {
		c.variables[name] = true
	}
	properties := f.value.get("properties")
	if properties == nil {
		return false
	}
	for _, m := range properties.members {
		if c.variables[m.key] = true; slices.Contains(reserved, m.key) {
			f.problemAt(m.at, "%q is reserved in expressions: give the property another name", m.key)
		}
	}
	return !slices.ContainsFunc(f.value.members, func(m member) bool {
		return slices.Contains(openingKeywords, m.key) && m.value.text != "false"
	})
}

// schema compiles a JSON Schema that refers to nothing outside itself.
func (f field) schema() *Schema {
	if !f.is(kindObject, "a JSON Schema") {
		return nil
	}
	if f.value.subschemas() > maxSubschemas {
		f.problem("a schema holds at most %d objects and booleans", maxSubschemas)
		return nil
	}
	patterns := &matcher{}
	compiled, err := f.compileSchema(patterns)
	patterns.compiled = true
	if err != nil {
		f.schemaProblems(err)
		return nil
	}
	plans := planner{}
	schema := &Schema{compiled: compiled, patterns: patterns, defaults: plans.root(compiled)}
	if o := outlineOf(f.value, compiled, 0); o.full == nil {
		schema.outline = o
	}
	for _, err := range plans.check(patterns) {
		f.with(f.value.find(err.path)).problem("bad default at %v", err)
	}
	return schema
}

// subschemas counts the values in v that could each be a schema.
func (v *value) subschemas() (n int) {
	v.each(func(part *value) {
		if part.kind == kindObject || part.kind == kindBool {
			n++
		}
	})
	return n
}

func (f field) compileSchema(patterns *matcher) (*jsonschema.Schema, error) {
	var document any
	if err := jsonx.Decode(f.value.json(), &document); err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil) // the default one reads files
	compiler.AssertFormat()
	if !f.lenient {
		compiler.UseRegexpEngine(patterns.compile)
		for _, format := range formats() {
			compiler.RegisterFormat(format)
		}
	}
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

func (f field) schemaProblems(err error) {
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		f.problem("refers to %q, but a schema cannot load files or URLs: copy it into $defs", strings.TrimPrefix(outside.URL, "stride:///"))
		return
	}
	invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err)
	if !ok {
		f.problem("%s", strings.ReplaceAll(err.Error(), schemaURL, ""))
		return
	}
	// The metaschema offers alternatives, and each fails in its own words.
	reported := map[position]bool{}
	for _, fault := range faults(invalid.Err) {
		if v := f.value.find(fault.path); !reported[v.at] {
			reported[v.at] = true
			f.with(v).problem("%v", fault)
		}
	}
}

// find follows a path as far as it leads.
func (v *value) find(path []string) *value {
	for _, step := range path {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.items) {
			v = v.items[i]
		} else if next := v.get(step); next != nil {
			v = next
		} else {
			break
		}
	}
	return v
}
