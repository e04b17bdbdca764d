package expr_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestArithmeticIsDecimal(t *testing.T) {
	checkValues(t, `
		0.1 + 0.2 == 0.3 => true
		amount == 5000 && amount in [5000] && 5e3 == amount => true
		amount * 2 => 10000
		[7 / 2, 6 / -3, int(7 / 2), int(-3.9), int("12"), double("1.10"), 7.5 % 2, -7 % 2] => [3.5,-2,3,-3,12,1.1,1.5,-1]
		2 / 3 => 0.6666666666666666666666666666666667
		id + 1 => 9223372036854775810
		id == 9223372036854775808 => false
		9223372036854775807 + 1 => 9223372036854775808
		-9223372036854775808 / -1 => 9223372036854775808
		[1e-7 * 1, 1e25 * 1, -0.0, .5, 0x10, 3u] => [0.0000001,10000000000000000000000000,0,0.5,16,3]
		[round(2.675, 2), round(-2.5), round(0.5), round(1250, -2), round(-0.004, 2), abs(-1.5)] => [2.68,-3,1,1300,0,1.5]
		list[4 / 2.0] => 2
		[string(amount), string(order.z), string(true)] => ["5000","1.5","true"]`)
}

func randomNumber(random *rand.Rand) string {
	edges := []int64{0, 1, -1, 5, 95, math.MaxInt64, math.MinInt64, 1 << 31, 1 << 32, random.Int64(), -random.Int64N(1e6)}
	digits := strconv.FormatInt(edges[random.IntN(len(edges))], 10)
	if random.IntN(2) == 0 {
		return digits
	}
	return fmt.Sprintf("%se%d", digits, random.IntN(12)-9)
}

func rational(t *testing.T, digits string) *big.Rat {
	t.Helper()
	r, ok := new(big.Rat).SetString(digits)
	if !ok {
		t.Fatalf("%q is not a number", digits)
	}
	return r
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		a, b := randomNumber(random), randomNumber(random)
		x, y := rational(t, a), rational(t, b)
		for source, want := range map[string]*big.Rat{
			"a + b":       new(big.Rat).Add(x, y),
			"a - b":       new(big.Rat).Sub(x, y),
			"a * b":       new(big.Rat).Mul(x, y),
			"round(a, 2)": rational(t, x.FloatString(2)),
			"round(a)":    rational(t, x.FloatString(0)),
			"int(a)":      new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())),

			"a == b ? 0 : a < b ? -1 : 1": big.NewRat(int64(x.Cmp(y)), 1),
		} {
			got, err := eval(source, scope{"a": []byte(a), "b": []byte(b)})
			if err != nil || rational(t, got).Cmp(want) != 0 {
				t.Fatalf("a=%s b=%s: %s = %s, %v; want %s", a, b, source, got, err, want)
			}
		}
	}
}
