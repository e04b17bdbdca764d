package expr

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	celenv "cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"
	"cel.dev/cel-go/parser"
)

// language is the one environment of all expressions. It has a parser and a
// checker beside it because cel.Env does not offer the quicker Pratt parser.
type language struct {
	*cel.Env
	parser  *parser.Parser
	checker *checker.Env
	library map[string]function
}

var lang = sync.OnceValue(func() *language {
	l := &language{Env: must(cel.NewCustomEnv(declarations()...)), library: map[string]function{}}
	l.parser = must(parser.NewParser(parser.Macros(l.Macros()...), parser.EnableOptionalSyntax(true), parser.EnablePrattParser(true)))
	l.checker = must(checker.NewEnv(l.Container, l.CELTypeProvider()))
	err := l.checker.AddIdents(l.Variables()...)
	for name, declaration := range l.Functions() {
		if !declaration.IsDeclarationDisabled() {
			err = errors.Join(err, l.checker.AddFunctions(declaration))
		}
		for _, binding := range must(declaration.Bindings()) {
			if binding.Operator == name && !binding.NonStrict {
				l.library[name] = bound(binding)
			}
		}
	}
	l.library["format"] = exactFormat(l.library["format"])
	l.library["duration"] = withDays(l.library["duration"])
	return must(l, err)
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err) // The declarations are fixed, so any test would fail here.
	}
	return v
}

// declarations gives every number the static type int, so that whole numbers
// and fractions mix. The versions are pinned because runs outlive upgrades.
func declarations() []cel.EnvOption {
	number, anything, same := cel.IntType, cel.DynType, cel.TypeParamType("T")
	declare := func(name string, result *cel.Type, parameters ...*cel.Type) cel.EnvOption {
		return cel.Function(name, cel.Overload(name+strconv.Itoa(len(parameters)), parameters, result))
	}
	otherNumbers := []*celenv.Function{{Name: "uint"}, {Name: "double"}}
	return []cel.EnvOption{
		cel.StdLib(cel.StdLibSubset(&celenv.LibrarySubset{ExcludeFunctions: otherNumbers})),
		cel.OptionalTypes(cel.OptionalTypesVersion(2)), ext.Strings(ext.StringsVersion(5)), ext.Lists(ext.ListsVersion(3)),
		cel.CustomTypeAdapter(adapter{}),
		cel.Macros(cel.GlobalMacro("has", 1, has)),
		cel.Variable(scopeName, anything),

		declare("double", number, anything), declare("abs", number, number), declare("sum", number, cel.ListType(number)),
		declare("round", number, number), declare("round", number, number, number),
		declare("min", same, cel.ListType(same)), declare("min", same, same, same),
		declare("max", same, cel.ListType(same)), declare("max", same, same, same),
		declare(urlEncodeCall, cel.StringType, cel.StringType),

		declare(objectCall, cel.MapType(anything, anything), anything, number), declare(stepCall, same, same, number),
		declare(rangeCall, same, same), declare(keyCall, same, same), declare(optionalCall, same, same), declare(patternCall, same, same),
	}
}

func bound(binding *functions.Overload) function {
	return func(args ...ref.Val) ref.Val {
		switch {
		case binding.OperandTrait != 0 && !args[0].Type().HasTrait(binding.OperandTrait):
			return nil
		case len(args) == 1 && binding.Unary != nil:
			return binding.Unary(args[0])
		case len(args) == 2 && binding.Binary != nil:
			return binding.Binary(args[0], args[1])
		default:
			return binding.Function(args...)
		}
	}
}

// call stands in for each of cel-go's calls. It pays before the work and not
// after, tries Stride's function first, and rewords errors.
type call struct {
	interpreter.InterpretableCall
	args         []interpreter.InterpretableV2
	own, library function
}

// readers are applied to a literal once, when the expression is compiled.
var readers = []string{"double", "duration", "timestamp", patternCall}

func (l *language) decorate(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	planned, ok := node.(interpreter.InterpretableCall)
	if !ok {
		return node, nil
	}
	c := &call{planned, planned.Args(), own[planned.Function()], l.library[planned.Function()]}
	if c.own == nil && c.library == nil {
		return node, nil
	}
	if c.Function() == "dyn" {
		return c.args[0], nil
	}
	if slices.Contains(readers, c.Function()) {
		if literal, ok := c.args[0].(interpreter.InterpretableConst); ok {
			result := c.apply([]ref.Val{literal.Value()})
			if err, failed := result.(*types.Err); failed {
				return nil, err
			}
			return interpreter.NewConstValue(c.ID(), result), nil
		}
	}
	return c, nil
}

// OverloadID is empty so that prices decides the cost of every call.
func (c *call) OverloadID() string { return "" }

func (c *call) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c *call) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	args := make([]ref.Val, len(c.args))
	for i, arg := range c.args {
		if args[i] = arg.Exec(frame); types.IsError(args[i]) {
			return args[i]
		}
	}
	if tracker := frame.CostTracker(); tracker != nil {
		tracker.EvalVarArgs(frame, c.ID(), c, args, nil)
	}
	return c.apply(args)
}

func (c *call) apply(args []ref.Val) (result ref.Val) {
	if c.own != nil {
		result = c.own(args...)
	}
	if result == nil && c.library != nil {
		result = c.library(args...)
	}
	if err, failed := result.(*types.Err); failed || result == nil {
		return explainCall(c.Function(), args, err)
	}
	return result
}
