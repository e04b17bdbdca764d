package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"github.com/cockroachdb/apd/v3"
)

// signature names a function. A method's name starts with a dot, and its
// receiver counts as the first argument.
type signature struct {
	name string
	args int
}

// function must not keep args. It returns errOperands if their types are wrong.
type function func(e *evaluation, args []*Value) (*Value, error)

var errOperands = errors.New("wrong types")

func unary(f func(e *evaluation, v *Value) (*Value, error)) function {
	return func(e *evaluation, args []*Value) (*Value, error) { return f(e, args[0]) }
}

func binary(f func(e *evaluation, a, b *Value) (*Value, error)) function {
	return func(e *evaluation, args []*Value) (*Value, error) { return f(e, args[0], args[1]) }
}

var functions = map[signature]function{
	{operators.Add, 2}:           binary(add),
	{operators.Subtract, 2}:      binary(subtract),
	{operators.Multiply, 2}:      binary(multiplication.apply),
	{operators.Divide, 2}:        binary(divide),
	{operators.Modulo, 2}:        binary(remainder.apply),
	{operators.Negate, 1}:        unary(negate),
	{operators.LogicalNot, 1}:    unary(not),
	{operators.Equals, 2}:        equality(true),
	{operators.NotEquals, 2}:     equality(false),
	{operators.Less, 2}:          ordering(func(order int) bool { return order < 0 }),
	{operators.LessEquals, 2}:    ordering(func(order int) bool { return order <= 0 }),
	{operators.Greater, 2}:       ordering(func(order int) bool { return order > 0 }),
	{operators.GreaterEquals, 2}: ordering(func(order int) bool { return order >= 0 }),
	{operators.In, 2}:            binary(in),

	{"int", 1}:    unary(truncate),
	{"double", 1}: unary(toNumber),
	{"string", 1}: unary(toString),
	{"type", 1}:   unary(typeOf),
	{"dyn", 1}:    unary(func(_ *evaluation, v *Value) (*Value, error) { return v, nil }),

	{"abs", 1}:   unary(abs),
	{"round", 1}: binaryWith(round, zero),
	{"round", 2}: binary(round),
	{"sum", 1}:   onList(sum),
	{"min", 1}:   extreme(-1),
	{"min", 2}:   extreme(-1),
	{"max", 1}:   extreme(+1),
	{"max", 2}:   extreme(+1),

	{"size", 1}:        unary(size),
	{".size", 1}:       unary(size),
	{".sort", 1}:       onList(sortItems),
	{".distinct", 1}:   onList(distinct),
	{".flatten", 1}:    onList(flatten),
	{".first", 1}:      onList(first),
	{".last", 1}:       onList(last),
	{".reverse", 1}:    unary(reverse),
	{".slice", 3}:      slice,
	{"lists.range", 1}: unary(countTo),

	{".join", 1}:   binaryWith(join, text("")),
	{".join", 2}:   binary(join),
	{".format", 2}: binary(format),

	{".hasValue", 1}:     unary(hasValue),
	{".value", 1}:        unary(optionalValue),
	{"optional.of", 1}:   unary(func(_ *evaluation, v *Value) (*Value, error) { return some(v), nil }),
	{"optional.none", 0}: func(*evaluation, []*Value) (*Value, error) { return none, nil },
}

// binaryWith fixes the second argument of a function.
func binaryWith(f func(e *evaluation, a, b *Value) (*Value, error), b *Value) function {
	return func(e *evaluation, args []*Value) (*Value, error) { return f(e, args[0], b) }
}

// signatureOf tells lists.range(3), a function, from lists.size(), a method.
func signatureOf(call ast.CallExpr) (signature, []ast.Expr) {
	name, args := nameOf(call.FunctionName()), call.Args()
	if !call.IsMemberFunction() {
		return signature{name, len(args)}, args
	}
	if namespace := call.Target().AsIdent(); namespace != "" {
		if qualified := (signature{namespace + "." + name, len(args)}); functions[qualified] != nil {
			return qualified, args
		}
	}
	return signature{"." + name, 1 + len(args)}, slices.Concat([]ast.Expr{call.Target()}, args)
}

func (c *compiler) call(call ast.CallExpr) code {
	sig, args := signatureOf(call)
	name := strings.TrimPrefix(sig.name, ".")
	switch sig {
	case signature{operators.LogicalAnd, 2}, signature{operators.LogicalOr, 2}:
		return logical(name == operators.LogicalOr, c.compileAll(args))
	case signature{operators.Conditional, 3}:
		return conditional(c.compile(args[0]), c.compile(args[1]), c.compile(args[2]))
	case signature{operators.Index, 2}, signature{operators.OptIndex, 2}:
		return c.index(args[0], args[1], name == operators.OptIndex)
	case signature{operators.OptSelect, 2}:
		field, _ := stringLiteral(args[1])
		return c.field(args[0], nameOf(field), true)
	case signature{".or", 2}, signature{".orValue", 2}:
		return fallback(c.compile(args[0]), c.compile(args[1]), name == "orValue")
	case signature{"has", 1}:
		return c.has(args[0])
	case signature{"matches", 2}, signature{".matches", 2}:
		return invoke(name, c.matches(args[1]), c.compileAll(args))
	}
	if run := loops[sig]; run != nil {
		return c.loop(name, run, args)
	}
	f := functions[sig]
	if f == nil {
		f = libraryFunction(sig)
	}
	if f == nil {
		return c.unknown(sig)
	}
	return invoke(name, f, c.arguments(args))
}

func (c *compiler) unknown(sig signature) code {
	if method, ok := strings.CutPrefix(sig.name, "."); ok {
		return c.failf("no method %q with %s", method, countArguments(sig.args-1))
	}
	return c.failf("no function %q with %s", sig.name, countArguments(sig.args))
}

func countArguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", max(n, 0))
}

func invoke(name string, f function, args []code) code {
	return func(e *evaluation) (result *Value, err error) {
		base := len(e.stack)
		for _, arg := range args {
			v, err := arg(e)
			if err != nil {
				e.stack = e.stack[:base]
				return nil, err
			}
			e.stack = append(e.stack, v)
		}
		values := e.stack[base:]
		e.stack = e.stack[:base]
		if result, err = f(e, values); errors.Is(err, errOperands) {
			err = wrongOperands(name, values)
		}
		return result, err
	}
}

var operatorMismatches = map[string]string{
	operators.Add:      "cannot add %s and %s",
	operators.Subtract: "cannot subtract %[2]s from %[1]s",
	operators.Multiply: "cannot multiply %s by %s",
	operators.Divide:   "cannot divide %s by %s",
	operators.Modulo:   "cannot divide %s by %s",
	operators.Negate:   "cannot negate %s",
	operators.In:       "cannot look for %s in %s",
}

func wrongOperands(name string, operands []*Value) error {
	message, isOperator := operatorMismatches[name]
	if !isOperator {
		message = name + "() cannot take " + strings.TrimSuffix(strings.Repeat("%s, ", len(operands)), ", ")
	}
	return mismatch(message, operands...)
}

// mismatch fills a message with the kinds of values, never the values.
func mismatch(message string, operands ...*Value) error {
	kinds := make([]any, len(operands))
	for i, v := range operands {
		kinds[i] = v.kind()
	}
	return fmt.Errorf(message, kinds...)
}

var typeNames = []string{"bool", "int", "double", "string", "list", "map", "null_type", "timestamp", "duration"}

// typeOf is type(v), which gives the name as a string.
func typeOf(_ *evaluation, v *Value) (*Value, error) {
	switch v.decoded().(type) {
	case types.Bool:
		return text("bool"), nil
	case types.Int:
		return text("int"), nil
	case *apd.Decimal:
		return text("double"), nil
	case *object:
		return text("map"), nil
	case types.Null:
		return text("null_type"), nil
	default:
		return text(v.kind()), nil
	}
}

// arguments reads a word such as list as a type beside a call to type(), and as
// a variable anywhere else.
func (c *compiler) arguments(args []ast.Expr) []code {
	if !slices.ContainsFunc(args, func(arg ast.Expr) bool { return arg.AsCall().FunctionName() == "type" }) {
		return c.compileAll(args)
	}
	factory := ast.NewExprFactory()
	for _, arg := range args {
		for _, word := range slices.Concat(arg.AsList().Elements(), []ast.Expr{arg}) {
			if slices.Contains(typeNames, word.AsIdent()) {
				word.SetKindCase(factory.NewLiteral(word.ID(), types.String(word.AsIdent())))
			}
		}
	}
	return c.compileAll(args)
}
