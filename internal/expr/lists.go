package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"github.com/cockroachdb/apd/v3"
)

func onList(f func(e *evaluation, items []*Value) (*Value, error)) function {
	return func(e *evaluation, args []*Value) (*Value, error) {
		l, err := as[*list](args[0])
		if err != nil {
			return nil, err
		}
		return f(e, l.items)
	}
}

func size(e *evaluation, v *Value) (*Value, error) {
	switch data := v.decoded().(type) {
	case *list:
		return integer(int64(len(data.items))), nil
	case *object:
		return integer(int64(len(data.members))), nil
	case types.String:
		return integer(int64(utf8.RuneCountInString(string(data)))), e.spend(len(data) / bytesPerUnit)
	default:
		return nil, errOperands
	}
}

func sum(e *evaluation, items []*Value) (*Value, error) {
	total, err := zero, e.spend(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if total, err = addition.apply(e, total, items[i]); errors.Is(err, errOperands) {
			err = fmt.Errorf("sum() needs numbers, but item %d is %s", i, items[i].kind())
		}
	}
	return total, err
}

// extreme is min for a sign of -1 and max for +1, of a list or of two values.
func extreme(sign int) function {
	ofList := func(e *evaluation, items []*Value) (*Value, error) {
		if len(items) == 0 {
			return nil, errors.New("an empty list has no min or max")
		}
		if err := e.spend(len(items)); err != nil {
			return nil, err
		}
		best := items[0]
		for _, item := range items {
			order, err := e.compare(best, item)
			if err != nil {
				return nil, err
			}
			if order == -sign {
				best = item
			}
		}
		return best, nil
	}
	return func(e *evaluation, args []*Value) (*Value, error) {
		if len(args) == 2 {
			return ofList(e, args)
		}
		return onList(ofList)(e, args)
	}
}

func sortItems(e *evaluation, items []*Value) (*Value, error) { return e.sortByKeys(items, items) }

// sortByKeys is stable.
func (e *evaluation) sortByKeys(items, keys []*Value) (*Value, error) {
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	var err error
	slices.SortFunc(positions, func(i, j int) (order int) {
		if err = cmp.Or(err, e.spend(1)); err == nil {
			order, err = e.compare(keys[i], keys[j])
		}
		return cmp.Or(order, i-j)
	})
	if err != nil {
		return nil, err
	}
	sorted := make([]*Value, len(items))
	for to, from := range positions {
		sorted[to] = items[from]
	}
	return e.newList(sorted)
}

func distinct(e *evaluation, items []*Value) (*Value, error) {
	var kept []*Value
	seen := map[string]bool{}
	for _, item := range items {
		if err := e.spend(itemWeight + item.weight()/2); err != nil {
			return nil, err
		}
		if key := string(appendIdentity(nil, item)); !seen[key] {
			seen[key] = true
			kept = append(kept, item)
		}
	}
	return e.newList(kept)
}

// appendIdentity writes the same bytes for two values only if they are equal.
func appendIdentity(out []byte, v *Value) []byte {
	out = append(out, v.kind()...)
	switch data := v.decoded().(type) {
	case *list:
		for _, item := range data.items {
			out = appendIdentity(out, item)
		}
	case *object:
		for i := range data.members {
			out = appendIdentity(fmt.Appendf(out, "%q", data.members[i].key), data.members[i].value)
		}
	case optional:
		if data.value != nil {
			out = appendIdentity(out, data.value)
		}
	case types.Timestamp:
		out = fmt.Append(out, data.UTC())
	case *apd.Decimal:
		out = data.Append(out, 'e')
	default:
		s, _ := scalarText(v) // Null has none, and needs none.
		out = fmt.Appendf(out, "%q", s)
	}
	return append(out, ';')
}

// flatten removes one level of nesting.
func flatten(e *evaluation, items []*Value) (*Value, error) {
	var flat []*Value
	for i := range items {
		inner := items[i : i+1]
		if l, ok := items[i].decoded().(*list); ok {
			inner = l.items
		}
		if (len(flat)+len(inner))*itemWeight > maxWeight {
			return nil, errTooLarge
		}
		flat = append(flat, inner...)
	}
	if err := e.spend(len(items)); err != nil {
		return nil, err
	}
	return e.newList(flat)
}

func first(_ *evaluation, items []*Value) (*Value, error) {
	if len(items) == 0 {
		return none, nil
	}
	return some(items[0]), nil
}

func last(e *evaluation, items []*Value) (*Value, error) {
	return first(e, items[max(len(items)-1, 0):])
}

func reverse(e *evaluation, v *Value) (*Value, error) {
	switch data := v.decoded().(type) {
	case *list:
		items := slices.Clone(data.items)
		slices.Reverse(items)
		return e.newList(items)
	case types.String:
		runes := []rune(string(data))
		slices.Reverse(runes)
		return text(string(runes)), e.reserve(len(data))
	default:
		return nil, errOperands
	}
}

func slice(e *evaluation, args []*Value) (*Value, error) {
	l, errList := as[*list](args[0])
	start, errStart := as[types.Int](args[1])
	end, errEnd := as[types.Int](args[2])
	if err := cmp.Or(errList, errStart, errEnd); err != nil {
		return nil, err
	}
	if start < 0 || start > end || end > types.Int(len(l.items)) {
		return nil, fmt.Errorf("slice() is out of range for a list of %d", len(l.items))
	}
	return e.newList(l.items[start:end])
}

// countTo is lists.range(n).
func countTo(e *evaluation, v *Value) (*Value, error) {
	n, err := as[types.Int](v)
	switch {
	case err != nil:
		return nil, err
	case n < 0:
		return nil, errors.New("lists.range() cannot take a negative number")
	case n > maxWeight/itemWeight:
		return nil, errTooLarge
	}
	items := make([]*Value, n)
	for i := range items {
		items[i] = integer(int64(i))
	}
	return e.newList(items)
}
