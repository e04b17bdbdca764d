package expr

import (
	"cmp"
	"slices"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// function returns nil for arguments that are not its business.
type function func(args ...ref.Val) ref.Val

// own holds the functions that are tried before cel-go's of the same name.
var own = map[string]function{
	operators.Add: add, operators.Subtract: minus, operators.Multiply: times,
	operators.Divide: over, operators.Modulo: modulo, operators.Negate: negate,

	operators.Equals:        func(args ...ref.Val) ref.Val { return types.Equal(args[0], args[1]) },
	operators.NotEquals:     func(args ...ref.Val) ref.Val { return types.Bool(types.Equal(args[0], args[1]) != types.True) },
	operators.Less:          ordering(-1, -1),
	operators.LessEquals:    ordering(-1, 0),
	operators.Greater:       ordering(1, 1),
	operators.GreaterEquals: ordering(0, 1),

	"int": truncate, "double": toNumber, "string": decimalText, "round": round, "abs": abs,
	"sum": sum, "min": extreme(-1), "max": extreme(1), "sort": sortBy, sortByKeys: sortBy,
	"distinct": distinct, "matches": matches, urlEncodeCall: urlEncode,

	objectCall: objectLiteral, patternCall: compilePattern,
	stepCall:     func(args ...ref.Val) ref.Val { return args[0] },
	rangeCall:    expect("cannot loop over %s", types.ListType, types.MapType),
	keyCall:      expect("cannot use %s as a key or index", types.StringType, types.IntType, types.BoolType),
	optionalCall: expect("expected an optional, such as order.?note, got %s", types.OptionalType),
}

const sortByKeys = "@sortByAssociatedKeys" // What cel-go's sortBy macro calls.

func expect(complaint string, allowed ...ref.Type) function {
	return func(args ...ref.Val) ref.Val {
		if !slices.Contains(allowed, args[0].Type()) {
			return failf(complaint, kind(args[0]))
		}
		return args[0]
	}
}

// add copies lists, since cel-go's view of two gets slower with every +.
func add(args ...ref.Val) ref.Val {
	if growing, ok := args[0].(traits.MutableLister); ok {
		return growing.Add(args[1])
	}
	a, isList := args[0].(traits.Lister)
	if b, ok := args[1].(traits.Lister); ok && isList {
		return types.NewRefValList(adapter{}, append(itemsOf(a), itemsOf(b)...))
	}
	return plus(args...)
}

func decimalText(args ...ref.Val) ref.Val {
	if d, ok := args[0].(*decimal); ok {
		return d.ConvertToType(types.StringType)
	}
	return nil
}

// compare gives -1, 0 or 1.
func compare(a, b ref.Val) (int, error) {
	if x, ok := a.(traits.Comparer); ok && a.Type() == b.Type() {
		if order, ok := x.Compare(b).(types.Int); ok {
			return int(order), nil
		}
	}
	if x, y := asDecimal(a), asDecimal(b); x != nil && y != nil {
		return x.Cmp(y), nil
	}
	return 0, faultf("cannot compare %s with %s", kind(a), kind(b))
}

func ordering(least, most int) function {
	return func(args ...ref.Val) ref.Val {
		order, err := compare(args[0], args[1])
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Bool(least <= order && order <= most)
	}
}

func sum(args ...ref.Val) ref.Val {
	l, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	total := ref.Val(types.IntZero)
	for i, item := range itemsOf(l) {
		if total = plus(total, item); total == nil {
			return failf("sum() needs numbers, but item %d is %s", i, kind(item))
		} else if types.IsError(total) {
			break
		}
	}
	return total
}

// extreme is min or max, of one list or of two values.
func extreme(sign int) function {
	return func(items ...ref.Val) ref.Val {
		if len(items) == 1 {
			l, ok := items[0].(traits.Lister)
			if !ok {
				return nil
			}
			if items = itemsOf(l); len(items) == 0 {
				return failf("an empty list has no min or max")
			}
		}
		best := items[0]
		for _, item := range items {
			if order, err := compare(item, best); err != nil {
				return types.WrapErr(err)
			} else if order == sign {
				best = item
			}
		}
		return best
	}
}

// sortBy orders its first argument by its last. cel-go's would not keep the
// order of ties, nor take an int beside a decimal.
func sortBy(args ...ref.Val) ref.Val {
	l, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	keys := itemsOf(args[len(args)-1].(traits.Lister))
	places := make([]int, len(keys))
	for i := range places {
		places[i] = i
	}
	var failure error
	slices.SortFunc(places, func(i, j int) (order int) {
		if failure == nil {
			order, failure = compare(keys[i], keys[j])
		}
		return cmp.Or(order, i-j)
	})
	if failure != nil {
		return types.WrapErr(failure)
	}
	for i, place := range places {
		keys[i] = l.Get(types.Int(place))
	}
	return types.NewRefValList(adapter{}, keys)
}

// distinct takes linear time, where cel-go's compares every pair.
func distinct(args ...ref.Val) ref.Val {
	l, ok := args[0].(traits.Lister)
	if !ok {
		return nil
	}
	seen := map[string]bool{}
	w := writer{limit: maxBytes}
	items := slices.DeleteFunc(itemsOf(l), func(item ref.Val) bool {
		w.out = append(w.out[:0], item.Type().TypeName()...)
		if w.value(item); len(w.out) > w.limit {
			abort(errTooLarge)
		}
		repeated := seen[string(w.out)]
		seen[string(w.out)] = true
		return repeated
	})
	return types.NewRefValList(adapter{}, items)
}
