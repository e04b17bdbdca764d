package expr

import (
	"math/bits"
	"strings"

	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/stride/stride/internal/jsonx"
)

const (
	// maxCost bounds one evaluation. It is counted, not timed, so that every
	// machine gives the same answer.
	maxCost      = 15_000_000
	bytesPerUnit = 8

	// maxBytes bounds a value that a function builds or walks.
	maxBytes = 4 * jsonx.MaxValueBytes

	// maxUntrackedNodes is how large an expression of operators alone may be and
	// still run without counting.
	maxUntrackedNodes = 24
)

// prices gives the cost of a call from its arguments. cel-go's own model looks at
// results, which is too late, and does not look inside lists and objects.
type prices struct{}

func (prices) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	units := 1 + extraPrice(function, args)
	for _, arg := range args {
		units += scalarPrice(arg)
	}
	return new(uint64(units))
}

func scalarPrice(v ref.Val) int {
	if d, ok := v.(*decimal); ok {
		digits := d.Coeff.BitLen()/3 + int(max(d.Exponent, -d.Exponent))
		return 4 + digits/4 + digits*digits/256
	}
	if b, ok := v.(types.Bytes); ok {
		return len(b) / bytesPerUnit
	}
	return len(stringAt([]ref.Val{v}, 0)) / bytesPerUnit
}

func stringAt(args []ref.Val, i int) string {
	if i >= len(args) {
		return ""
	}
	s, _ := args[i].(types.String)
	return string(s)
}

func extraPrice(function string, args []ref.Val) int {
	a, b := stringAt(args, 0), stringAt(args, 1)
	switch function {
	case stepCall:
		return int(args[1].(types.Int))
	case objectCall:
		return 8 * int(args[1].(types.Int))
	case rangeCall:
		if o, ok := args[0].(*object); ok {
			return len(o.members)
		}
	case operators.Divide, "round":
		return 10
	case operators.Add, "slice", "reverse":
		if _, growing := args[0].(traits.MutableLister); !growing {
			return 3*count(args...) + building(len(a)+len(b))
		}
	case operators.Equals, operators.NotEquals:
		if a == "" && args[0].Type() == args[1].Type() && count(args[0]) == count(args[1]) {
			return (walking(args[0]) + walking(args[1])) / 2
		}
	case operators.In:
		if _, isList := args[1].(traits.Lister); isList {
			return walking(args[1])
		}
	case "sum", "min", "max":
		return eachItem(args[0])
	case "sort", sortByKeys:
		return eachItem(args[len(args)-1]) * bits.Len(uint(count(args[0]))) / 2
	case "flatten", "distinct":
		return 4 * walking(args[0])
	case "join":
		return walking(args[0]) + building(count(args[0])*len(b))
	case "format":
		return 2*len(a) + 8*walking(args[1]) + eachItem(args[1])
	case "replace":
		return strings.Count(a, b) + building(strings.Count(a, b)*len(stringAt(args, 2)))
	case urlEncodeCall:
		return building(3 * len(a))
	case "split":
		return 2 * strings.Count(a, b)
	case "indexOf", "lastIndexOf":
		return len(a) * len(b) / 32
	case "lists.range":
		n, _ := args[0].(types.Int)
		return building(int(min(max(n, 0), maxBytes)) * bytesPerUnit)
	case patternCall:
		if p, ok := compilePattern(args...).(*pattern); ok {
			return 300*len(a) + 30*p.instructions
		}
		return 100 * len(a)
	case "matches":
		return (len(a) + 1) * args[1].(*pattern).instructions / 4
	default:
		if strings.HasPrefix(function, "get") && b != "" {
			return 400 // A time zone is read from disk.
		}
	}
	return 0
}

// count adds up the items of those values that are lists.
func count(values ...ref.Val) (n int) {
	for _, v := range values {
		if l, ok := v.(traits.Lister); ok {
			n += length(l)
		}
	}
	return n
}

func eachItem(v ref.Val) (units int) {
	for i := range count(v) {
		units += 3 + scalarPrice(v.(traits.Lister).Get(types.Int(i)))
	}
	return units
}

func building(bytes int) int {
	if bytes > maxBytes {
		abort(errTooLarge)
	}
	return bytes / bytesPerUnit
}

// walking is the price of a visit to every part of v. Shared parts count each time.
func walking(v ref.Val) int { return 3 * building(weigh(v, 0)) }

// weigh adds to total about the size of v as JSON, and stops past maxBytes.
func weigh(v ref.Val, total int) int {
	if raw := sent(v); raw != nil {
		return total + len(raw)
	}
	switch v := v.(type) {
	case traits.Lister:
		for i, n := 0, length(v); i < n && total <= maxBytes; i++ {
			total = weigh(v.Get(types.Int(i)), total+bytesPerUnit)
		}
	case *object:
		for i := 0; i < len(v.members) && total <= maxBytes; i++ {
			total = weigh(v.members[i].value.cel(), total+bytesPerUnit+len(v.members[i].name))
		}
	case *types.Optional:
		if v.HasValue() {
			return weigh(v.GetValue(), total+1)
		}
	}
	return total + scalarPrice(v)*bytesPerUnit
}
