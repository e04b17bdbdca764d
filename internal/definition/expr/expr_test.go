package expr_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

// scope hands out a fresh Value on each lookup, so goroutines can share it.
type scope map[string]json.RawMessage

func (s scope) Lookup(name string) *expr.Value {
	if raw, ok := s[name]; ok {
		return expr.NewValue(raw)
	}
	return nil
}

var vars = scope{
	"amount":  []byte(`5000.00`),
	"id":      []byte(`9223372036854775809`),
	"secret":  []byte(`"hunter2"`),
	"nothing": []byte(`null`),
	"order":   []byte(`{"z":1.50,"a":{"b":[1e2,"é"]},"7":"seven","first name":"Ada","价格":2}`),
	"items":   []byte(`[{"price":19.90,"qty":3},{"price":5,"qty":1},{"price":0.1,"qty":2}]`),
	"type":    []byte(`"gift"`),
	"list":    []byte(`[3,1.5,2]`),
	"package": []byte(`{"if":true}`),
	"金额":      []byte(`6000`),
	"राशि":    []byte(`1`),
	"_x61":    []byte(`2`),
}

func render(template json.RawMessage, s expr.Scope) (json.RawMessage, error) {
	compiled, err := expr.CompileTemplate(template)
	if err != nil {
		return nil, err
	}
	return compiled.Eval(s)
}

func eval(source string, s expr.Scope) (string, error) {
	out, err := render(jsonx.String("${"+source+"}"), s)
	return string(out), err
}

// table reads lines of the form "input => expected".
func table(t *testing.T, lines string, check func(input, want string)) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		input, want, ok := strings.Cut(line, " => ")
		if !ok {
			t.Fatalf("no => in %q", line)
		}
		check(strings.TrimSpace(input), strings.TrimSpace(want))
	}
}

func checkValues(t *testing.T, lines string) {
	t.Helper()
	table(t, lines, func(source, want string) {
		if got, err := eval(source, vars); err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	})
}

func TestValuesComeBackAsSent(t *testing.T) {
	checkValues(t, `
		amount => 5000.00
		id => 9223372036854775809
		order => {"z":1.50,"a":{"b":[1e2,"é"]},"7":"seven","first name":"Ada","价格":2}
		order.a.b[0] => 1e2
		order["first name"] => "Ada"
		order["7"] => "seven"
		amount > 1 ? order.a : null => {"b":[1e2,"é"]}
		{"b": amount, "a": [order.z]} => {"a":[1.50],"b":5000}
		items.map(i, i.price) => [19.90,5,0.1]`)
}

func TestAnyNameWorks(t *testing.T) {
	checkValues(t, `
		金额 > 5000 => true
		order.价格 + राशि + order.?价格.value() => 5
		"金额 1.5" => "金额 1.5"
		package.if => true
		_x61 => 2
		order.`+"`first name`"+` => "Ada"
		type + "s" => "gifts"
		type(type) == string && list == type(list) => true
		[amount, 1.5, order, null, true].map(x, type(x)) => ["int","double","map","null_type","bool"]
		type(order.z) in [int, double] => true
		list.map(amount, list.map(amount, amount)[0] + amount)[1] + amount => 5004.5`)
}

func TestLogicAndPresence(t *testing.T) {
	checkValues(t, `
		[has(amount), has(absent), has(nothing), has(nothing.a)] => [true,false,true,false]
		[has(order.a.b), has(order.b), "7" in order, has(order.?b.c)] => [true,false,true,false]
		has(absent) && absent > 1 => false
		order.absent > 1 || !false => true
		order.absent > 1 && false => false
		order.?absent.deeper.orValue(1) => 1
		order.?z.orValue(absent) => 1.50
		list[?9].or(optional.of(2)).value() => 2
		[order.?absent, order.?z.hasValue(), optional.none() == nothing.?a] => [null,true,true]
		{?"a": order.?absent, ?"z": order.?z, "l": [?list[?5], ?list[?0]]} => {"l":[3],"z":1.50}
		["z" in order, "y" in order, 2.0 in list, 1.50 in list, "2" in list] => [true,false,true,true,false]
		{"a": [100, "é"]} == {"a": order.a.b} && order != {} && [1] != [2] && {"a":1} != {"b":1} => true
		[nothing == null, amount == null, amount == "5000", "a" < "b", false < true] => [true,false,false,true,true]`)
}

func TestLists(t *testing.T) {
	checkValues(t, `
		sum(items.map(i, i.price * i.qty)) => 64.9
		sum([]) => 0
		order.map(k, k) => ["7","a","first name","z","价格"]
		{"b": 1, "a": 2}.filter(k, true) => ["a","b"]
		list.map(x, x > 1.5, x * 2) => [6,4]
		[list.all(x, x > 1), list.exists(x, x > 3), list.exists_one(x, x > 2), [].all(x, false)] => [true,false,true,true]
		list.sort() => [1.5,2,3]
		items.sortBy(i, -i.qty).map(i, i.price) => [19.90,0.1,5]
		["bb", "a", "aa", "b"].sortBy(s, size(s)) => ["a","b","bb","aa"]
		[min(list), max(list), min(1, 0.5), max("a", "b")] => [1.5,3,0.5,"b"]
		[amount, 5000, "5000", [1.5], [1.50], {"a": null}, {"a": null}].distinct() => [5000,"5000",[1.5],{"a":null}]
		([[1], 2] + [[[3]]]).flatten().reverse() => [[3],2,1]
		items.slice(1, 3).map(i, i.price) + [items.reverse()[0].qty, has(items.reverse()[0].raw)] => [5,0.1,2,false]
		[id, 2, 1.5, -1e30, 2.5].sort() => [-1000000000000000000000000000000,1.5,2,2.5,9223372036854775809]
		[{2: "b", 1: "a"}.map(k, k), {2: "b"}[2], {true: 1}, 7 in order] => [[1,2],"b",{"true":1},false]
		list.map(x, has(x)) + [order.?z.optMap(z, z * 2).value()] => [true,true,true,3]
		lists.range(5).slice(1, 3) => [1,2]
		[list.first(), list.last(), [].last(), size(list), order.size()] => [3,2,null,3,5]`)
}

func TestStringsAndTimes(t *testing.T) {
	checkValues(t, `
		[size("金额"), "金额".reverse(), "金额".charAt(1), "abcb".indexOf("b"), "abcb".lastIndexOf("b")] => [2,"额金","额",1,3]
		[type.contains("if"), type.startsWith("g"), type.endsWith("g"), bool("true")] => [true,true,false,true]
		" a,B ".trim().upperAscii().lowerAscii().replace("b", "cd").substring(0, 3).split(",").join("-") => "a-c"
		[type.matches("^g.+t$"), matches("gifts", type), ["a", "b"].join()] => [true,true,"ab"]
		"%s: %.2f %.2f %d%% %f".format([type, 2.675, -0.001, amount, 1]) => "gift: 2.68 0.00 5000% 1.000000"
		timestamp("2030-01-31T09:00:00Z") + duration("1d12h") => "2030-02-01T21:00:00Z"
		"%.2f %d %s %s %x %.1e".format([9007199254740993, id, order.z, [items[0]], 255, 1.5]) => "9007199254740993.00 9223372036854775809 1.5 [{price: 19.9, qty: 3}] ff 1.5e+00"
		[bytes(type), size(b"ab"), strings.quote(type), type(timestamp(0)) == google.protobuf.Timestamp] => ["Z2lmdA==",2,"\"gift\"",true]
		timestamp(90) - timestamp(0) => "90s"
		[duration("250ms"), duration("-1.5d"), duration("0s")] => ["0.25s","-129600s","0s"]
		timestamp("2030-01-31T09:00:00+01:00") < timestamp("2030-01-31T09:00:00Z") => true
		[timestamp(0).getFullYear(), timestamp(0).getHours("+02:00"), duration("2h").getMinutes(), int(timestamp(7))] => [1970,2,120,7]`)
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	table(t, `
		absent > 5000 => no variable "absent"
		absent > 5000 || true => no variable "absent"
		has(absent.a) => no variable "absent"
		order.a.id => no field "id"
		nothing.id => no field "id"
		order[secret] => no such key in the object
		order[list] => cannot use list as a key or index
		list[3] => no such index in the list
		list[secret] => a list has no fields, and its index must be a whole number
		list[0.5] => cannot use number as a key or index
		[?secret] => expected an optional, such as order.?note, got string
		[secret, 1].join() => join() needs a list of strings
		timestamp(0).getHours(secret) => getHours() needs a time zone such as Europe/Paris or +01:00
		list.exists(x, absent || true) => no variable "absent"
		absent.?a.orValue(1) => no variable "absent"
		order.absent > 1 || false => no field "absent"
		secret > 5 => cannot compare string with number
		nothing > 5 => cannot compare null with number
		secret + 1 => + cannot take string and number
		secret - 1 => - cannot take string and number
		timestamp(0) + 1 => no + for (timestamp, number)
		timestamp("9999-12-31T00:00:00Z") + duration("2d") => + gives a time that is out of range
		-secret => - cannot take string
		1 in secret => in cannot take number and string
		secret ? 1 : 2 => expected true or false in a test, or an optional before or() and orValue()
		amount / 0 => division by zero
		0 % 0.0 => division by zero
		int(secret) => the text is not a number
		double("NaN") => the text is not a number
		round(1, 101) => the number of places must be between -100 and 100
		1e400 * 1e400 => a number needs more than 500 digits
		1e100 => the result is past a limit: number is longer than 100 characters
		sum([1, secret]) => sum() needs numbers, but item 1 is string
		[1].join() => no join() for list(number).()
		min([]) => an empty list has no min or max
		[secret, 1].sort() => cannot compare number with string
		list.slice(2, 9) => slice() was given a position that is out of range
		secret.map(x, x) => cannot loop over string
		secret.orValue(1) => expected true or false in a test, or an optional before or() and orValue()
		{secret: 1, secret: 2} => the object has the same key twice
		secret.startsWith(amount) => startsWith() cannot take string and number
		secret.substring(99) => substring() was given a position that is out of range
		timestamp(secret) => timestamp() needs a time such as 2030-01-31T09:00:00Z
		duration(secret) => duration() needs a duration such as 250ms, 90s, 2h or 3d
		"a".matches(secret + "(") => invalid pattern: missing closing )
		"%d".format([secret]) => format() needs a value of the right type for each verb, such as %s, %d or %.2f`,
		func(source, want string) {
			if got, err := eval(source, vars); err == nil || err.Error() != source+": "+want {
				t.Errorf("%s = %s, %v; want the error %s", source, got, err, want)
			}
		})
}

func TestMistakesShowAtCompileTime(t *testing.T) {
	table(t, `
		amount > => syntax error
		amount = 5 => syntax error
		[金额 5.5] => syntax error
		${} => the expression is empty
		total(items) > 1 => no function "total"
		items.sum() > 1 => no sum() for any.()
		type.startsWith() => no startsWith() for any.()
		items.all(1, true) => must be a simple name
		items.all(1.5, true) => a number cannot name an item
		has(1) => has() takes a variable or a field
		type.matches("(") => invalid pattern
		amount > 1e999 => exponent beyond
		size(items) == "3" => no == for (number, string)
		timestamp("soon") > due => timestamp() needs a time
		amount + 1 => a condition must give true or false
		"true" => a condition must give true or false
		5 => a condition must give true or false
		a ? true : [] => no ?: for
		`+strings.Repeat("(", 5000)+` => syntax error`,
		func(source, want string) {
			if _, err := expr.CompileCondition(source); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.50s: got %v, want %s", source, err, want)
			}
		})
}

func TestCondition(t *testing.T) {
	c, err := expr.CompileCondition(" ${ amount >= 5000 && // the limit\n items.exists(i, i.qty > 金额) } ")
	if err != nil {
		t.Fatal(err)
	}
	if names := c.Names(); !slices.Equal(names, []string{"amount", "items", "金额"}) || !strings.HasPrefix(c.String(), "amount") {
		t.Errorf("got %q and %q", names, c)
	}
	if holds, err := c.Holds(vars); holds || err != nil {
		t.Errorf("got %t, %v", holds, err)
	}
	if _, err := c.Holds(scope{}); err == nil || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %q, want an error on one line", err)
	}
	c, _ = expr.CompileCondition("secret")
	if _, err := c.Holds(vars); fmt.Sprint(err) != "secret: a condition must give true or false, not string" {
		t.Errorf("got %v", err)
	}
}

type spy struct{ asked []string }

func (s *spy) Lookup(name string) *expr.Value {
	s.asked = append(s.asked, name)
	return vars.Lookup(name)
}

func TestOnlyWhatIsReadIsLookedUp(t *testing.T) {
	var s spy
	if _, err := eval("list.all(x, x < amount) || order.z > 1", &s); err != nil || !slices.Equal(s.asked, []string{"list", "amount"}) {
		t.Errorf("asked for %q, %v", s.asked, err)
	}
}

type brokenScope struct{}

func (brokenScope) Lookup(string) *expr.Value { panic("hunter2") }

func TestAPanicInLookupIsNeverAResult(t *testing.T) {
	for _, source := range []string{"a > 1 || true", "has(a) || true", "[1].exists(x, a.?b.hasValue() || true)"} {
		if got, err := eval(source, brokenScope{}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s = %s, %v", source, got, err)
		}
	}
}

func TestGoroutinesShareATemplate(t *testing.T) {
	template, err := expr.CompileTemplate([]byte(`["${sum(items.map(i, round(i.price * 1.075, 2)))}", "${[null, true, 0.5].distinct()}", "${(secret ? true : false) || secret.orValue(true) || secret || type.matches('g')}"]`))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := template.Eval(vars); string(got) != `[26.88,[null,true,0.5],true]` {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
	group.Wait()
}
