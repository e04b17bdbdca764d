package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// code is a compiled node of the syntax tree. Its result means nothing when it
// also returns an error.
type code func(*evaluation) (*Value, error)

type expression struct {
	source       string
	run          code
	mayBeBoolean bool
}

// compiler turns syntax trees into code. It keeps the first error and goes on,
// so code is usable only if err is nil at the end.
type compiler struct {
	variables map[string]int // Slots by name.
	locals    []local        // The loop variables in scope, innermost last.
	slots     int
	nodes     int
	err       error
}

type local struct {
	name string
	slot int
}

func (c *compiler) expression(source string) (expression, error) {
	if source == "" {
		return expression{}, errors.New("the expression is empty")
	}
	tree, err := parse(source)
	if err != nil {
		return expression{}, blame(source, err)
	}
	run := c.compile(tree)
	if c.err != nil {
		return expression{}, blame(source, c.err)
	}
	return expression{source, run, mayBeBoolean(tree)}, nil
}

func (c *compiler) layout() layout {
	return layout{slices.Sorted(maps.Keys(c.variables)), c.slots}
}

func (c *compiler) failf(format string, args ...any) code {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return nil
}

func (c *compiler) newSlot() int {
	c.slots++
	return c.slots - 1
}

func (c *compiler) compile(node ast.Expr) code {
	c.nodes++
	switch node.Kind() {
	case ast.LiteralKind:
		return c.literal(node)
	case ast.IdentKind:
		if isNumberLiteral(node) {
			return c.number(unmask(node.AsIdent()))
		}
		return c.variable(nameOf(node.AsIdent()))
	case ast.SelectKind:
		return c.field(node.AsSelect().Operand(), nameOf(node.AsSelect().FieldName()), false)
	case ast.CallKind:
		return c.call(node.AsCall())
	case ast.ListKind:
		return c.listLiteral(node.AsList())
	case ast.MapKind:
		return c.objectLiteral(node.AsMap())
	default:
		return c.failf("syntax error: a name cannot be followed by {")
	}
}

func (c *compiler) compileAll(nodes []ast.Expr) []code {
	compiled := make([]code, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.compile(node)
	}
	return compiled
}

// constant must be given a value with nothing left to parse, since it is shared.
func constant(v *Value) code {
	return func(*evaluation) (*Value, error) { return v, nil }
}

func (c *compiler) literal(node ast.Expr) code {
	switch value := node.AsLiteral().(type) {
	case types.Null:
		return constant(null)
	case types.Bool:
		return constant(boolean(bool(value)))
	case types.String, types.Int:
		return constant(&Value{data: value})
	case types.Uint:
		return c.number(strconv.FormatUint(uint64(value), 10))
	default:
		return c.failf("%s literals are not supported", value.Type().TypeName())
	}
}

func isNumberLiteral(node ast.Expr) bool {
	return node.Kind() == ast.IdentKind && node.AsIdent()[0] != '.' && isNumber(unmask(node.AsIdent()))
}

func (c *compiler) number(digits string) code {
	n, err := parseNumber([]byte(digits))
	if err != nil {
		return c.failf("%w", err)
	}
	return constant(&Value{data: n})
}

func (c *compiler) variable(name string) code {
	lookup := c.lookup(name)
	return func(e *evaluation) (*Value, error) {
		if v := lookup(e); v != nil {
			return v, nil
		}
		return nil, fmt.Errorf("%w %q", errNoVariable, name)
	}
}

// lookup returns a function that gives nil if the variable is missing.
func (c *compiler) lookup(name string) func(*evaluation) *Value {
	for _, l := range slices.Backward(c.locals) {
		if l.name == name {
			return func(e *evaluation) *Value { return e.stack[l.slot] }
		}
	}
	if name == "" || name[0] == '.' {
		c.failf("syntax error: expected the name of a variable")
	}
	slot, known := c.variables[name]
	if !known {
		if c.variables == nil {
			c.variables = map[string]int{}
		}
		slot = c.newSlot()
		c.variables[name] = slot
	}
	return func(e *evaluation) *Value {
		if e.stack[slot] == nil {
			e.stack[slot] = e.scope.Lookup(name)
		}
		return e.stack[slot]
	}
}

// booleanCalls are the operators and functions that can give a boolean.
var booleanCalls = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Equals, operators.NotEquals,
	operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals, operators.In, operators.Index,
	"has", "all", "exists", "exists_one", "existsOne", "contains", "startsWith", "endsWith", "matches",
	"bool", "dyn", "min", "max", "hasValue", "value", "orValue",
}

func mayBeBoolean(node ast.Expr) bool {
	switch node.Kind() {
	case ast.LiteralKind:
		return node.AsLiteral().Type() == types.BoolType
	case ast.IdentKind, ast.SelectKind:
		return !isNumberLiteral(node)
	case ast.CallKind:
		call := node.AsCall()
		if call.FunctionName() == operators.Conditional {
			return mayBeBoolean(call.Args()[1]) && mayBeBoolean(call.Args()[2])
		}
		return slices.Contains(booleanCalls, call.FunctionName())
	default:
		return false
	}
}
