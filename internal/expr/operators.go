package expr

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/cockroachdb/apd/v3"
)

var errOutOfRange = errors.New("the time is out of range")

func add(e *evaluation, a, b *Value) (*Value, error) {
	switch x := a.decoded().(type) {
	case types.String:
		y, err := as[types.String](b)
		if err = cmp.Or(err, e.reserve(len(x)+len(y))); err != nil {
			return nil, err
		}
		return &Value{data: x + y}, nil
	case *list:
		y, err := as[*list](b)
		if err != nil {
			return nil, err
		}
		return e.newList(slices.Concat(x.items, y.items))
	case types.Timestamp, types.Duration:
		return shiftTime(e, x.(traits.Adder).Add, b)
	default:
		return addition.apply(e, a, b)
	}
}

func subtract(e *evaluation, a, b *Value) (*Value, error) {
	switch x := a.decoded().(type) {
	case types.Timestamp, types.Duration:
		return shiftTime(e, x.(traits.Subtractor).Subtract, b)
	default:
		return subtraction.apply(e, a, b)
	}
}

func shiftTime(e *evaluation, shift func(ref.Val) ref.Val, by *Value) (*Value, error) {
	operand, err := as[ref.Val](by)
	if err != nil {
		return nil, err
	}
	return fromCEL(e, shift(operand), errOutOfRange)
}

func not(_ *evaluation, v *Value) (*Value, error) {
	b, err := asBoolean(v)
	return boolean(!b), err
}

// compare orders two numbers, strings, booleans, timestamps or durations.
func (e *evaluation) compare(a, b *Value) (int, error) {
	switch x := a.decoded().(type) {
	case types.Int:
		if y, ok := b.decoded().(types.Int); ok {
			return cmp.Compare(x, y), nil
		}
	case types.String:
		if y, ok := b.decoded().(types.String); ok {
			return strings.Compare(string(x), string(y)), e.spend(min(len(x), len(y)) / bytesPerScan)
		}
	case traits.Comparer:
		if y, ok := b.decoded().(ref.Val); ok {
			if order, ok := x.Compare(y).(types.Int); ok {
				return int(order), nil
			}
		}
	}
	x, y, err := e.asDecimals(a, b)
	if errors.Is(err, errOperands) {
		return 0, mismatch("cannot compare %s with %s", a, b)
	}
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

func ordering(holds func(order int) bool) function {
	return binary(func(e *evaluation, a, b *Value) (*Value, error) {
		order, err := e.compare(a, b)
		return boolean(holds(order)), err
	})
}

func equality(want bool) function {
	return binary(func(e *evaluation, a, b *Value) (*Value, error) {
		same := e.equal(a, b)
		return boolean(same == want), e.spend(0)
	})
}

// equal adds to the cost without checking it: the caller must call spend after.
func (e *evaluation) equal(a, b *Value) bool {
	e.cost++
	switch x := a.decoded().(type) {
	case ref.Val:
		if s, ok := x.(types.String); ok {
			e.cost += min(len(s), b.weight()) / bytesPerScan
		}
		y, ok := b.decoded().(ref.Val)
		return ok && types.Equal(x, y) == types.True
	case *apd.Decimal:
		y, ok := b.decoded().(*apd.Decimal)
		return ok && x.Exponent == y.Exponent && x.Cmp(y) == 0
	case *list:
		y, ok := b.decoded().(*list)
		return ok && e.equalLists(x, y)
	case *object:
		y, ok := b.decoded().(*object)
		return ok && e.equalObjects(x, y)
	case optional:
		y, ok := b.decoded().(optional)
		return ok && (x.value == y.value || x.value != nil && y.value != nil && e.equal(x.value, y.value))
	default:
		return false
	}
}

func (e *evaluation) equalLists(x, y *list) bool {
	if len(x.items) != len(y.items) {
		return false
	}
	for i := range x.items {
		if !e.equal(x.items[i], y.items[i]) {
			return false
		}
	}
	return true
}

func (e *evaluation) equalObjects(x, y *object) bool {
	if len(x.members) != len(y.members) {
		return false
	}
	for i := range x.members {
		m, n := &x.members[i], &y.members[i]
		e.cost += len(m.key) / bytesPerScan
		if m.key != n.key || !e.equal(m.value, n.value) {
			return false
		}
	}
	return true
}

// in looks among the items of a list or the keys of an object.
func in(e *evaluation, needle, haystack *Value) (*Value, error) {
	switch h := haystack.decoded().(type) {
	case *object:
		found, err := e.element(haystack, needle)
		return boolean(found != nil), err
	case *list:
		found := false
		for i := 0; i < len(h.items) && !found; i++ {
			found = e.equal(needle, h.items[i])
		}
		return boolean(found), e.spend(0)
	default:
		return nil, errOperands
	}
}
