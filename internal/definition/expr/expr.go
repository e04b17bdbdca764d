// Package expr compiles and evaluates the CEL in a workflow: conditions, and
// JSON templates whose strings hold ${...}.
//
// cel-go checks and evaluates. This package adds what a workflow needs and stock
// CEL lacks: decimal arithmetic, JSON that comes back as it was sent, objects
// visited in sorted order, and errors that never hold a value, which may be a secret.
package expr

import (
	"fmt"
	"strings"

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
	e := c.begin(scope)
	defer e.end()
	result, err := c.run(e)
	if err != nil {
		return false, blame(c.source, err)
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, blame(c.source, fmt.Errorf("%w, not %s", errNotCondition, kind(result)))
	}
	return bool(holds), nil
}

// String returns the expression as it was written, without any ${...} around it.
func (c *Condition) String() string { return c.source }
