package expr

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/cockroachdb/apd/v3"

	"github.com/stride/stride/internal/jsonx"
)

const (
	maxDigits      = 500
	quotientDigits = 34 // As in IEEE 754 decimal128.
	maxPlaces      = 100
)

var (
	exact    = decimalContext(maxDigits, apd.Inexact)
	rounding = decimalContext(maxDigits, 0)
	division = decimalContext(quotientDigits, 0)

	// decimalType keeps decimals out of cel-go's functions for floats.
	decimalType = types.NewOpaqueType("decimal")
)

func decimalContext(digits uint32, traps apd.Condition) *apd.Context {
	return &apd.Context{
		Precision:   digits,
		MaxExponent: maxDigits,
		MinExponent: -maxDigits,
		Rounding:    apd.RoundHalfUp, // Away from zero.
		Traps:       apd.DefaultTraps | traps,
	}
}

// decimal is any number that a types.Int cannot hold. So each number has one
// form, and cel-go's ==, in and indexing are right as they are.
type decimal struct {
	opaque
	apd.Decimal
	raw json.RawMessage // nil unless the number was sent.
}

func (d *decimal) Type() ref.Type { return decimalType }
func (d *decimal) Value() any     { return &d.Decimal }

func (d *decimal) Equal(other ref.Val) ref.Val {
	e, ok := other.(*decimal)
	return types.Bool(ok && d.Exponent == e.Exponent && d.Cmp(&e.Decimal) == 0)
}

func (d *decimal) ConvertToType(t ref.Type) ref.Val {
	if t == types.StringType {
		return types.String(d.Text('f'))
	}
	return onlyToType(t, types.DoubleType)
}

// normal must be applied to every new decimal.
func (d *decimal) normal() ref.Val {
	d.Reduce(&d.Decimal)
	if d.Exponent >= 0 && d.NumDigits()+int64(d.Exponent) <= 19 {
		if n, err := d.Int64(); err == nil {
			return types.Int(n)
		}
	}
	return d
}

func parseNumber(digits []byte) ref.Val {
	if len(digits) <= 18 && !bytes.ContainsAny(digits, ".eE") {
		if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
			return types.Int(n)
		}
	}
	d := &decimal{raw: digits}
	if _, _, err := d.SetString(string(digits)); err != nil || d.Form != apd.Finite {
		return failf("the text is not a number")
	}
	return d.normal()
}

// asDecimal returns nil unless v is a number. The caller must not change it.
func asDecimal(v ref.Val) *apd.Decimal {
	switch n := v.(type) {
	case types.Int:
		return apd.New(int64(n), 0)
	case *decimal:
		return &n.Decimal
	default:
		return nil
	}
}

// arithmetic is one operator, in 64 bits where that is exact and else in decimal.
func arithmetic(small func(a, b int64) (int64, bool), large func(result, a, b *apd.Decimal) (apd.Condition, error)) function {
	return func(args ...ref.Val) ref.Val {
		a, isInt := args[0].(types.Int)
		if b, ok := args[1].(types.Int); ok && isInt {
			if n, ok := small(int64(a), int64(b)); ok {
				return types.Int(n)
			}
		}
		x, y := asDecimal(args[0]), asDecimal(args[1])
		if x == nil || y == nil {
			return nil
		}
		result := new(decimal)
		if _, err := large(&result.Decimal, x, y); err == nil {
			return result.normal()
		}
		if y.IsZero() {
			return failf("division by zero")
		}
		return types.WrapErr(errOverflow)
	}
}

var (
	plus   = arithmetic(func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }, exact.Add)
	minus  = arithmetic(func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }, exact.Sub)
	times  = arithmetic(func(a, b int64) (int64, bool) { return a * b, math.Abs(float64(a)*float64(b)) < 1<<62 }, exact.Mul)
	over   = arithmetic(func(a, b int64) (int64, bool) { return a / max(b, 1), b > 0 && a%b == 0 }, division.Quo)
	modulo = arithmetic(func(a, b int64) (int64, bool) { return a % max(b, 1), b > 0 }, exact.Rem)
)

func negate(args ...ref.Val) ref.Val { return minus(types.IntZero, args[0]) }

func abs(args ...ref.Val) ref.Val {
	if d := asDecimal(args[0]); d != nil && !d.Negative {
		return args[0]
	}
	return negate(args...)
}

func round(args ...ref.Val) ref.Val {
	places, ok := types.IntZero, true
	if len(args) > 1 {
		places, ok = args[1].(types.Int)
	}
	d := asDecimal(args[0])
	if d == nil || !ok {
		return nil
	}
	result, err := roundTo(d, int64(places))
	if err != nil {
		return types.WrapErr(err)
	}
	return result.normal()
}

// roundTo rounds half away from zero, and keeps trailing zeros.
func roundTo(d *apd.Decimal, places int64) (*decimal, error) {
	if places < -maxPlaces || places > maxPlaces {
		return nil, faultf("the number of places must be between -%d and %[1]d", maxPlaces)
	}
	result := new(decimal)
	if _, err := rounding.Quantize(&result.Decimal, d, int32(-places)); err != nil {
		return nil, errOverflow
	}
	result.Negative = result.Sign() < 0
	return result, nil
}

// toNumber is double(v), which stays exact in spite of its name.
func toNumber(args ...ref.Val) ref.Val {
	switch v := args[0].(type) {
	case types.Int, *decimal:
		return v
	case types.String:
		if len(v) > jsonx.MaxNumberChars {
			return failf("a number has at most %d characters", jsonx.MaxNumberChars)
		}
		if err := jsonx.CheckLimits([]byte(v)); err != nil {
			return failf("%v", err)
		}
		n := parseNumber([]byte(v))
		if d, ok := n.(*decimal); ok {
			d.raw = nil // It need not be JSON.
		}
		return n
	default:
		return nil
	}
}

// truncate is int(v).
func truncate(args ...ref.Val) ref.Val {
	n := toNumber(args...)
	if d, ok := n.(*decimal); ok {
		whole := new(decimal)
		d.Modf(&whole.Decimal, nil)
		return whole.normal()
	}
	return n
}
