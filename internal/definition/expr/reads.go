package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// Read is a place within a variable that an expression names.
type Read struct {
	Path []string // the keys after the variable; an index or a computed key is ""
	// Optional says that the place may be absent: it is under has(), .?, [?] or `in`.
	Optional bool
}

// Reads lists the places within a variable that the condition names. A nil condition has none.
func (c *Condition) Reads(variable string) []Read {
	if c == nil {
		return nil
	}
	return c.reads(variable)
}

// Reads lists the places within a variable that the template names. A nil template has none.
func (t *Template) Reads(variable string) (reads []Read) {
	if t == nil {
		return nil
	}
	for _, h := range t.holes {
		for _, p := range h.parts {
			reads = append(reads, p.reads(variable)...)
		}
	}
	return reads
}

// reads parses the source again, so that no compiled workflow has to keep its trees.
func (x *expression) reads(variable string) (reads []Read) {
	tree, _, _ := new(compiler).parse(maskedSource(x.source)) // it has compiled before
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if read, ok := readOf(node); ok && len(read.Path) > 1 && read.Path[0] == variable {
			reads = append(reads, Read{read.Path[1:], read.Optional})
		}
	}))
	return reads
}

// readOf follows a chain of selections back to the scope, so its path starts with the variable.
func readOf(node ast.Expr) (read Read, ok bool) {
	var operand ast.Expr
	var key types.String
	var optional bool
	switch name, args := node.AsCall().FunctionName(), node.AsCall().Args(); {
	case node.Kind() == ast.SelectKind:
		operand, key, optional = node.AsSelect().Operand(), types.String(node.AsSelect().FieldName()), node.AsSelect().IsTestOnly()
	case name == operators.Index, name == operators.OptIndex, name == operators.OptSelect:
		operand, optional = args[0], name != operators.Index
		key, _ = args[1].AsLiteral().(types.String)
	case name == operators.In:
		operand, optional = args[1], true
		key, _ = args[0].AsLiteral().(types.String)
	default:
		return read, node.AsIdent() == scopeName
	}
	read, ok = readOf(operand)
	return Read{append(read.Path, string(key)), read.Optional || optional}, ok
}
