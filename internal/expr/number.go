package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"cel.dev/cel-go/common/types"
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

	errDivisionByZero = errors.New("division by zero")
	errOverflow       = fmt.Errorf("a number needs more than %d digits", maxDigits)
	errNotNumber      = errors.New("the text is not a number")
	errPlaces         = fmt.Errorf("the number of places must be between -%d and %[1]d", maxPlaces)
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

func parseNumber(digits []byte) (any, error) {
	if isSmallInteger(digits) {
		n, err := strconv.ParseInt(string(digits), 10, 64)
		return types.Int(n), err
	}
	if err := jsonx.CheckLimits(digits); err != nil {
		return nil, err
	}
	if len(digits) > jsonx.MaxNumberChars {
		return nil, errNotNumber
	}
	d, _, err := apd.NewFromString(string(digits))
	if err != nil || d.Form != apd.Finite {
		return nil, errNotNumber
	}
	return normalize(d), nil
}

func isSmallInteger(digits []byte) bool {
	for _, c := range digits {
		if c < '0' || c > '9' {
			return false
		}
	}
	return 0 < len(digits) && len(digits) <= 18
}

// normalize gives each number one form. It takes over d.
func normalize(d *apd.Decimal) any {
	d.Reduce(d)
	if d.Exponent >= 0 && d.NumDigits()+int64(d.Exponent) <= 19 {
		if n, err := d.Int64(); err == nil {
			return types.Int(n)
		}
	}
	return d
}

// width is about the number of digits in d when written without an exponent.
func width(d *apd.Decimal) int {
	return d.Coeff.BitLen()/3 + int(max(d.Exponent, -d.Exponent))
}

// asDecimal returns a number, which the caller must not change.
func (e *evaluation) asDecimal(v *Value) (*apd.Decimal, error) {
	switch n := v.decoded().(type) {
	case types.Int:
		return apd.New(int64(n), 0), e.spend(1)
	case *apd.Decimal:
		w := width(n)
		return n, e.spend(1 + w/8 + w*w/256)
	default:
		return nil, errOperands
	}
}

func (e *evaluation) asDecimals(a, b *Value) (x, y *apd.Decimal, err error) {
	if x, err = e.asDecimal(a); err == nil {
		y, err = e.asDecimal(b)
	}
	return x, y, err
}

// arithmetic is one operator, in 64 bits where that is exact and else in decimal.
type arithmetic struct {
	small   func(a, b int64) (result int64, ok bool)
	decimal func(result, a, b *apd.Decimal) (apd.Condition, error)
}

var (
	addition = arithmetic{
		func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
		exact.Add,
	}
	subtraction = arithmetic{
		func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		exact.Sub,
	}
	multiplication = arithmetic{
		func(a, b int64) (int64, bool) { return a * b, math.Abs(float64(a)*float64(b)) < 1<<62 },
		exact.Mul,
	}
	quotient = arithmetic{
		func(a, b int64) (int64, bool) {
			if b <= 0 || a%b != 0 {
				return 0, false
			}
			return a / b, true
		},
		division.Quo,
	}
	remainder = arithmetic{
		func(a, b int64) (int64, bool) {
			if b <= 0 {
				return 0, false
			}
			return a % b, true
		},
		exact.Rem,
	}
)

func (op arithmetic) apply(e *evaluation, a, b *Value) (*Value, error) {
	if x, ok := a.decoded().(types.Int); ok {
		if y, ok := b.decoded().(types.Int); ok {
			if n, ok := op.small(int64(x), int64(y)); ok {
				return integer(n), nil
			}
		}
	}
	x, y, err := e.asDecimals(a, b)
	if err != nil {
		return nil, err
	}
	result := new(apd.Decimal)
	if _, err := op.decimal(result, x, y); err != nil {
		if y.IsZero() {
			return nil, errDivisionByZero
		}
		return nil, errOverflow
	}
	return &Value{data: normalize(result)}, nil
}

func divide(e *evaluation, a, b *Value) (*Value, error) {
	const divisionCost = 10
	if err := e.spend(divisionCost); err != nil {
		return nil, err
	}
	return quotient.apply(e, a, b)
}

var zero = integer(0)

func negate(e *evaluation, v *Value) (*Value, error) {
	if d, ok := v.decoded().(types.Duration); ok {
		return fromCEL(e, d.Negate(), errOutOfRange)
	}
	return subtraction.apply(e, zero, v)
}

func abs(e *evaluation, v *Value) (*Value, error) {
	d, err := e.asDecimal(v)
	if err != nil || !d.Negative {
		return v, err
	}
	return negate(e, v)
}

func round(e *evaluation, v, places *Value) (*Value, error) {
	d, err := e.roundTo(v, places)
	if err != nil {
		return nil, err
	}
	return &Value{data: normalize(d)}, nil
}

// roundTo rounds half away from zero, and keeps trailing zeros.
func (e *evaluation) roundTo(v, places *Value) (*apd.Decimal, error) {
	d, err := e.asDecimal(v)
	if err != nil {
		return nil, err
	}
	n, err := as[types.Int](places)
	if err != nil {
		return nil, err
	}
	if n < -maxPlaces || n > maxPlaces {
		return nil, errPlaces
	}
	result := new(apd.Decimal)
	if _, err := rounding.Quantize(result, d, int32(-n)); err != nil {
		return nil, errOverflow
	}
	result.Negative = result.Sign() < 0
	return result, e.spend(width(result))
}

// toNumber is double(v), which stays exact in spite of its name.
func toNumber(e *evaluation, v *Value) (*Value, error) {
	switch data := v.decoded().(type) {
	case types.Int, *apd.Decimal:
		return &Value{data: data}, nil
	case types.String:
		if err := e.reserve(len(data)); err != nil {
			return nil, err
		}
		n, err := parseNumber([]byte(data))
		return &Value{data: n}, err
	default:
		return nil, errOperands
	}
}

// truncate is int(v).
func truncate(e *evaluation, v *Value) (*Value, error) {
	if t, ok := v.decoded().(types.Timestamp); ok {
		return integer(t.Unix()), nil
	}
	v, err := toNumber(e, v)
	if err != nil {
		return nil, err
	}
	d, err := e.asDecimal(v)
	if err != nil {
		return nil, err
	}
	whole := new(apd.Decimal)
	d.Modf(whole, nil)
	return &Value{data: normalize(whole)}, nil
}
