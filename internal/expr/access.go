package expr

import (
	"errors"
	"fmt"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// field compiles a.b, or a.?b if lenient.
func (c *compiler) field(operand ast.Expr, name string, lenient bool) code {
	return access(c.compile(operand), constant(text(name)), lenient, func(from, _ *Value) error {
		if kind := from.kind(); kind != "object" {
			return fmt.Errorf("no field %q in %s", name, kind)
		}
		return fmt.Errorf("no field %q", name)
	})
}

// index compiles a[b], or a[?b] if lenient.
func (c *compiler) index(operand, key ast.Expr, lenient bool) code {
	if name, ok := stringLiteral(key); ok {
		return c.field(operand, name, lenient)
	}
	return access(c.compile(operand), c.compile(key), lenient, func(from, key *Value) error {
		switch container := from.decoded().(type) {
		case *list:
			if key.kind() == "number" {
				return fmt.Errorf("no such index in a list of %d", len(container.items))
			}
		case *object:
			return errors.New("no such key in the object")
		}
		return mismatch("cannot index %s with %s", from, key)
	})
}

func stringLiteral(node ast.Expr) (string, bool) {
	s, ok := node.AsLiteral().(types.String)
	return string(s), ok
}

// access reads one step of a path. After a lenient step, every step is lenient.
func access(operand, key code, lenient bool, missing func(from, key *Value) error) code {
	return func(e *evaluation) (*Value, error) {
		from, err := operand(e)
		if err != nil {
			return nil, err
		}
		maybe, isOptional := from.data.(optional)
		if isOptional {
			if from = maybe.value; from == nil {
				return none, nil
			}
		}
		k, err := key(e)
		if err != nil {
			return nil, err
		}
		found, err := e.element(from, k)
		switch {
		case err != nil:
			return nil, err
		case lenient || isOptional:
			return some(found), nil
		case found == nil:
			return nil, missing(from, k)
		default:
			return found, nil
		}
	}
}

// element returns an item of a list or a member of an object, or else nil.
func (e *evaluation) element(from, key *Value) (found *Value, err error) {
	switch container := from.decoded().(type) {
	case *object:
		name, err := e.asKey(key)
		if err != nil {
			return nil, err
		}
		found = container.find(name)
	case *list:
		if i, ok := key.decoded().(types.Int); ok && 0 <= i && i < types.Int(len(container.items)) {
			found = container.items[i]
		}
	}
	return found, nil
}

// asKey lets a number stand for its text, since JSON has only strings for keys.
func (e *evaluation) asKey(v *Value) (string, error) {
	key, err := scalarText(v)
	if err != nil {
		return "", mismatch("cannot use %s as a key", v)
	}
	return key, e.spend(len(key) / bytesPerUnit)
}

// has compiles has(a), has(a.b) and has(a[b]). Only the last step may be missing.
func (c *compiler) has(path ast.Expr) code {
	var lenient code
	switch {
	case path.Kind() == ast.IdentKind && !isNumberLiteral(path):
		lookup := c.lookup(nameOf(path.AsIdent()))
		return func(e *evaluation) (*Value, error) { return boolean(lookup(e) != nil), nil }
	case path.Kind() == ast.SelectKind:
		lenient = c.field(path.AsSelect().Operand(), nameOf(path.AsSelect().FieldName()), true)
	case path.AsCall().FunctionName() == operators.Index:
		lenient = c.index(path.AsCall().Args()[0], path.AsCall().Args()[1], true)
	default:
		return c.failf("has() takes a variable or a field, such as has(order.note)")
	}
	return invoke("has", unary(hasValue), []code{lenient})
}

func hasValue(_ *evaluation, v *Value) (*Value, error) {
	maybe, err := as[optional](v)
	return boolean(maybe.value != nil), err
}

func optionalValue(_ *evaluation, v *Value) (*Value, error) {
	maybe, err := as[optional](v)
	if err == nil && maybe.value == nil {
		err = errors.New("the optional has no value")
	}
	return maybe.value, err
}

// fallback compiles a.or(b), or a.orValue(b) if unwrap. b runs only if it is needed.
func fallback(first, second code, unwrap bool) code {
	return func(e *evaluation) (*Value, error) {
		v, err := first(e)
		if err != nil {
			return nil, err
		}
		maybe, ok := v.data.(optional)
		switch {
		case !ok:
			return nil, notOptional(v)
		case maybe.value == nil:
			return second(e)
		case unwrap:
			return maybe.value, nil
		default:
			return v, nil
		}
	}
}

func notOptional(v *Value) error {
	return mismatch("expected an optional, such as order.?note, got %s", v)
}
