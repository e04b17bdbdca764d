package expr

import (
	"errors"
	"slices"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/containers"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// The rewrite adds these names, which no expression can spell.
const (
	scopeName    = "@scope"    // Variables are its fields.
	objectCall   = "@object"   // Orders a map literal.
	patternCall  = "@pattern"  // Compiles a regular expression.
	stepCall     = "@step"     // Pays for one turn of a loop.
	rangeCall    = "@range"    // Checks what a loop runs over.
	keyCall      = "@key"      // Checks and pays for a key.
	optionalCall = "@optional" // Checks an entry that is marked with ?.
)

// has extends CEL's macro to has(variable).
func has(helper cel.MacroExprFactory, _ ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
	switch arg := args[0]; {
	case arg.Kind() == ast.IdentKind && !isNumber(arg.AsIdent()):
		return helper.NewPresenceTest(helper.NewIdent(scopeName), arg.AsIdent()), nil
	case arg.Kind() == ast.SelectKind:
		return helper.NewPresenceTest(arg.AsSelect().Operand(), arg.AsSelect().FieldName()), nil
	default:
		return nil, helper.NewError(arg.ID(), "has() takes a variable or a field, such as has(order.note)")
	}
}

// rewriter changes a syntax tree in place, between parsing and checking.
type rewriter struct {
	*compiler
	ast.ExprFactory
	lastID int64
	locals []string
	fields []string
	err    error
}

func (r *rewriter) id() int64 {
	r.lastID++
	return r.lastID
}

// wrap turns node into a call on what it was.
func (r *rewriter) wrap(node ast.Expr, function string, counts ...int) {
	args := []ast.Expr{r.NewUnspecifiedExpr(r.id())}
	args[0].SetKindCase(node)
	for _, count := range counts {
		args = append(args, r.NewLiteral(r.id(), types.Int(count)))
	}
	node.SetKindCase(r.NewCall(0, function, args...))
}

func (r *rewriter) rewrite(node ast.Expr) {
	r.nodes++
	switch node.Kind() {
	case ast.LiteralKind:
		if n, ok := node.AsLiteral().(types.Uint); ok {
			r.number(node, strconv.FormatUint(uint64(n), 10))
		}
	case ast.IdentKind:
		if name := node.AsIdent(); isNumber(name) {
			r.number(node, unmask(name))
		} else if name[0] != '@' && !slices.Contains(r.locals, name) {
			r.variables[nameOf(name)] = true
			node.SetKindCase(r.NewSelect(0, r.NewIdent(r.id(), scopeName), nameOf(name)))
		}
	case ast.SelectKind:
		r.selection(node)
	case ast.CallKind:
		r.call(node.AsCall())
	case ast.ListKind:
		for i, item := range node.AsList().Elements() {
			r.entry(item, node.AsList().IsOptional(int32(i)))
			r.forgetType(item)
		}
	case ast.MapKind:
		r.object(node)
	case ast.ComprehensionKind:
		r.loop(node.AsComprehension())
	default:
		r.err = errors.New("syntax error: a name cannot be followed by {")
	}
}

func (r *rewriter) number(node ast.Expr, digits string) {
	node.SetKindCase(r.NewLiteral(0, types.String(digits)))
	r.wrap(node, "double")
}

func (r *rewriter) selection(node ast.Expr) {
	operand, field, build := node.AsSelect().Operand(), node.AsSelect().FieldName(), r.NewSelect
	if node.AsSelect().IsTestOnly() {
		build = r.NewPresenceTest
	}
	if operand.AsIdent() == scopeName {
		if slices.Contains(r.locals, field) {
			node.SetKindCase(r.NewLiteral(0, types.True))
			return
		}
		r.variables[nameOf(field)] = true
	}
	r.rewrite(operand)
	r.fields = append(r.fields, nameOf(field))
	node.SetKindCase(build(0, operand, nameOf(field)))
}

func (r *rewriter) call(call ast.CallExpr) {
	name, args := call.FunctionName(), call.Args()
	if _, isOperator := operators.FindReverse(name); !isOperator && name != operators.Conditional {
		r.unbounded = true
	}
	if call.IsMemberFunction() && !lang().HasFunction(call.Target().AsIdent()+"."+name) {
		r.rewrite(call.Target())
	}
	for i, arg := range args {
		if facesType := len(args) == 2 && args[1-i].AsCall().FunctionName() == "type"; !facesType || !namesTypes(arg) {
			r.rewrite(arg)
		}
	}
	switch {
	case name == operators.OptSelect:
		args[1].SetKindCase(r.NewLiteral(0, types.String(nameOf(textOf(args[1].AsLiteral())))))
	case name == operators.Index || name == operators.OptIndex:
		r.key(args[1])
	case len(args) == 1 && slices.Contains([]string{"type", "of", "ofNonZeroValue", "optional.of"}, name):
		r.forgetType(args[0])
	case name == "matches" && len(args) > 0:
		r.wrap(args[len(args)-1], patternCall)
	}
}

// namesTypes finds int or [int, double] beside type(x). Anywhere else, such
// names as list and type are variables.
func namesTypes(node ast.Expr) bool {
	if node.Kind() == ast.ListKind {
		return !slices.ContainsFunc(node.AsList().Elements(), func(item ast.Expr) bool { return !namesTypes(item) })
	}
	name, _ := containers.ToQualifiedName(node)
	found, _ := lang().CELTypeProvider().FindIdent(name)
	_, isType := found.(*types.Type)
	return isType
}

// forgetType keeps static types shallow: checking deep ones takes minutes.
func (r *rewriter) forgetType(node ast.Expr) {
	if node.Kind() != ast.LiteralKind {
		r.wrap(node, "dyn")
	}
}

func (r *rewriter) key(node ast.Expr) {
	switch key := node.AsLiteral().(type) {
	case types.String:
		r.fields = append(r.fields, string(key))
	case types.Int:
	default:
		r.wrap(node, keyCall)
	}
}

func (r *rewriter) entry(node ast.Expr, isOptional bool) {
	if r.rewrite(node); isOptional {
		r.wrap(node, optionalCall)
	}
}

func (r *rewriter) object(node ast.Expr) {
	required := 0
	for _, entry := range node.AsMap().Entries() {
		pair := entry.AsMapEntry()
		r.rewrite(pair.Key())
		r.key(pair.Key())
		if r.entry(pair.Value(), pair.IsOptional()); !pair.IsOptional() {
			required++
		}
	}
	r.wrap(node, objectCall, required)
}

// loop makes each turn pay for its nodes, since cel-go counts literals as free.
func (r *rewriter) loop(loop ast.ComprehensionExpr) {
	if isNumber(loop.IterVar()) || isNumber(loop.AccuVar()) {
		r.err = errors.New("syntax error: a number cannot name an item")
	}
	r.unbounded = true
	r.rewrite(loop.IterRange())
	r.wrap(loop.IterRange(), rangeCall)
	r.rewrite(loop.AccuInit())
	outer, before := len(r.locals), r.nodes
	r.locals = append(r.locals, loop.AccuVar(), loop.IterVar())
	r.rewrite(loop.LoopStep())
	r.wrap(loop.LoopCondition(), stepCall, r.nodes-before)
	r.rewrite(loop.Result())
	r.locals = r.locals[:outer]
}
