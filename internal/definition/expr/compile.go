package expr

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

type expression struct {
	source       string
	program      cel.Program
	path         []ref.Val // The variable and keys of an expression such as a.b[0], or else nil.
	fields       []string  // The keys that the source spells, which an error may quote.
	mayBeBoolean bool
	escaped      bool // It is a call of urlEncode.
}

// compiler compiles the expressions of one Condition or Template.
type compiler struct {
	variables map[string]bool
	nodes     int
	unbounded bool // The work may be out of proportion to the variables.
}

func (c *compiler) layout() layout { return layout{slices.Sorted(maps.Keys(c.variables))} }

func (c *compiler) expression(source string) (expression, error) {
	if source == "" {
		return expression{}, errors.New("the expression is empty")
	}
	x, err := c.compile(source)
	if err != nil {
		return x, blame(source, err)
	}
	return x, nil
}

// parse returns an expression's rewritten tree, and the keys that it spells.
func (c *compiler) parse(text common.Source) (tree *ast.AST, fields []string, err error) {
	tree, issues := lang().parser.Parse(text)
	if all := issues.GetErrors(); len(all) > 0 {
		return nil, nil, explainIssue("syntax error: " + strings.TrimPrefix(all[0].Message, "Syntax error: "))
	}
	if c.variables == nil {
		c.variables = map[string]bool{}
	}
	r := rewriter{compiler: c, ExprFactory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
	r.rewrite(tree.Expr())
	return tree, r.fields, r.err
}

func maskedSource(source string) common.Source {
	return common.NewTextSource(tokens.ReplaceAllStringFunc(source, mask))
}

func (c *compiler) compile(source string) (x expression, err error) {
	text := maskedSource(source)
	tree, fields, err := c.parse(text)
	if err != nil {
		return x, err
	}
	tree, issues := checker.Check(tree, text, lang().checker)
	if all := issues.GetErrors(); len(all) > 0 {
		return x, explainIssue(all[0].Message)
	}
	options := []cel.ProgramOption{cel.CustomDecoratorV2(lang().decorate)}
	if c.unbounded || c.nodes > maxUntrackedNodes {
		options = append(options, cel.CostTracking(prices{}), cel.CostLimit(maxCost))
	}
	x = expression{source: source, path: pathOf(tree.Expr()), fields: fields}
	x.escaped = tree.Expr().Kind() == ast.CallKind && tree.Expr().AsCall().FunctionName() == urlEncodeCall
	x.mayBeBoolean = tree.GetType(tree.Expr().ID()).IsAssignableType(types.BoolType)
	if x.program, err = lang().PlanProgram(tree, options...); err != nil {
		return x, x.explain(err)
	}
	return x, nil
}

func pathOf(node ast.Expr) []ref.Val {
	var operand ast.Expr
	var key ref.Val
	switch {
	case node.Kind() == ast.SelectKind && !node.AsSelect().IsTestOnly():
		operand, key = node.AsSelect().Operand(), types.String(node.AsSelect().FieldName())
	case node.AsCall().FunctionName() == operators.Index && node.AsCall().Args()[1].Kind() == ast.LiteralKind:
		operand, key = node.AsCall().Args()[0], node.AsCall().Args()[1].AsLiteral()
	default:
		return nil
	}
	if path := pathOf(operand); path != nil || operand.AsIdent() == scopeName {
		return append(path, key)
	}
	return nil
}
