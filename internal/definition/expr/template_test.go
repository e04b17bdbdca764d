package expr_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

const templates = `
	{"z": "${amount}", "${key}": [1.50, "${list}", "\u00e9"]} => {"z":5000.00,"${key}":[1.50,[3,1.5,2],"\u00e9"]}
	"Pay ${amount} for a ${ type }: ${list} ${nothing}" => "Pay 5000.00 for a gift: [3,1.5,2] null"
	"${amount}${type}" => "5000.00gift"
	" ${amount}" => " 5000.00"
	"\u0024{amount}" => 5000.00
	["$${amount}", "$5 {x} $$ $${a} ${1}"] => ["${amount}","$5 {x} $$ ${a} 1"]
	"${ {'a': {'b': '}'}}.a.b + \"\\\"}\" + r'\\' + '''}'a''' }" => "}\"}\\}'a"
	"${'${secret}'} <${order.a}>" => "${secret} <{\"b\":[1e2,\"é\"]}>"
	"at ${timestamp(0)}" => "at 1970-01-01T00:00:00Z"`

func TestTemplates(t *testing.T) {
	table(t, templates, func(template, want string) {
		if got, err := render([]byte(template), vars); err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", template, got, err, want)
		}
	})
}

func TestBadTemplates(t *testing.T) {
	table(t, `
		["a ${amount"] => ${amount: no closing }
		"${'}" => no closing }
		"${ }" => the expression is empty
		{"a": "${1 +}"} => 1 +: syntax error
		{"a": 1, "a": 2} => duplicate key`,
		func(template, want string) {
			if _, err := expr.CompileTemplate([]byte(template)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", template, err, want)
			}
		})
}

func TestConstantAndNames(t *testing.T) {
	for template, want := range map[string]string{``: `null`, `{"b": ["$${x}"], "a": 1.0}`: `{"b":["${x}"],"a":1.0}`} {
		compiled, err := expr.CompileTemplate([]byte(template))
		if err != nil {
			t.Fatal(err)
		}
		if got, ok := compiled.Constant(); !ok || string(got) != want {
			t.Errorf("%s: got %s, %t", template, got, ok)
		}
	}
	compiled, err := expr.CompileTemplate([]byte(`["${z.a} ${has(b)}", "${lists.range(z).map(i, type(i) == int ? a : i)}"]`))
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := compiled.Constant(); ok || !slices.Equal(compiled.Names(), []string{"a", "b", "z"}) {
		t.Errorf("got %t, %q", ok, compiled.Names())
	}
}

func FuzzTemplate(f *testing.F) {
	for line := range strings.Lines(templates) {
		template, _, _ := strings.Cut(line, " => ")
		f.Add([]byte(template))
	}
	f.Add([]byte(`"${items.sortBy(i, i.price / 3).map(i, {?'a': i.?qty, 'b': '%.2f'.format([round(-i.price, 1)])})}"`))
	f.Add([]byte(`"${has(金额) && type.substring(1, 2).split('').join('-').matches('a') ? duration('1d') : max(list)}"`))
	f.Fuzz(func(t *testing.T, template []byte) {
		got, err := render(template, vars)
		if err != nil {
			if strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") && !bytes.Contains(template, []byte("hunter2")) {
				t.Fatalf("unsafe error %q", err)
			}
			return
		}
		if clean, err := jsonx.Clean(got); err != nil || !bytes.Equal(clean, got) {
			t.Fatalf("%s is not clean: %v", got, err)
		}
		if again, _ := render(template, vars); !bytes.Equal(again, got) {
			t.Fatalf("got %s, then %s", got, again)
		}
	})
}

func FuzzEscapedTextStaysText(f *testing.F) {
	f.Add(`$${a} ${b "}" \`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := render(jsonx.String(strings.ReplaceAll(text, "${", "$${")), scope{})
		if err != nil || !jsonx.Equal(got, jsonx.String(text)) {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}
