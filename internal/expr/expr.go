// Package expr compiles and evaluates the CEL in a workflow: conditions, and
// JSON templates whose strings hold ${...}.
//
// cel-go parses an expression and supplies the string and time functions. The
// syntax tree is run here, over raw JSON, because a workflow needs what stock CEL
// does not give: decimal arithmetic, numbers that come back as they were sent,
// objects visited in sorted order, and errors that never hold a value, which may
// be a secret.
package expr

import (
	"fmt"
	"strings"
	"unicode"

	"cel.dev/cel-go/common/types"
)

// Scope gives an expression its variables. An evaluation asks only for those
// that it reads, and once for each that exists.
type Scope interface {
	// Lookup returns nil if there is no such variable.
	Lookup(name string) *Value
}

// Condition is a compiled boolean expression. Goroutines may share it.
type Condition struct {
	expression
	layout
}

// CompileCondition compiles an expression, which may be wrapped in ${...}.
func CompileCondition(source string) (*Condition, error) {
	source = strings.TrimSpace(source)
	if inner, ok := strings.CutPrefix(source, "${"); ok && closingBrace(inner) == len(inner)-1 {
		source = strings.TrimSpace(strings.TrimSuffix(inner, "}"))
	}
	var c compiler
	compiled, err := c.expression(source)
	if err != nil {
		return nil, err
	}
	if !compiled.mayBeBoolean {
		return nil, blame(source, errNotCondition)
	}
	return &Condition{compiled, c.layout()}, nil
}

// Holds evaluates the condition. A result that is not a boolean is an error.
func (c *Condition) Holds(scope Scope) (bool, error) {
	result, err := c.run(c.begin(scope))
	if err != nil {
		return false, blame(c.source, err)
	}
	holds, ok := result.decoded().(types.Bool)
	if !ok {
		return false, blame(c.source, fmt.Errorf("%w, not %s", errNotCondition, result.kind()))
	}
	return bool(holds), nil
}

// String returns the expression as it was written, without any ${...} around it.
func (c *Condition) String() string { return c.source }

// blame puts the expression in front of an error, on one line of bounded length.
func blame(source string, err error) error {
	const maxQuoted = 200
	source = oneLine(source)
	if runes := []rune(source); len(runes) > maxQuoted {
		source = string(runes[:maxQuoted]) + "…"
	}
	return fmt.Errorf("%s: %w", source, err)
}

func oneLine(text string) string {
	isGap := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}
