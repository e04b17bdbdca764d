package expr_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

var large = scope{
	"rows": []byte("[" + strings.Repeat(`{"price":19.99,"qty":3},`, 99_999) + `{"price":1,"qty":0}]`),
	"page": jsonx.String(strings.Repeat("a", 1<<20)),
	"deep": []byte(strings.Repeat("[", jsonx.MaxDepth) + strings.Repeat("]", jsonx.MaxDepth)),
}

const total = "sum(rows.filter(r, r.qty > 0).map(r, round(r.price * r.qty / 7, 2)))"

func TestLargeListsAreWithinTheLimits(t *testing.T) {
	table(t, total+` => 856991.43
		rows.sortBy(r, r.price)[0].qty => 0
		size(rows.filter(r, string(r.price).matches("^19"))) => 99999
		size(rows.distinct()) => 2
		rows.all(r, size([rows][0]) > r.qty) => true`,
		func(source, want string) {
			if got, err := eval(source, large); err != nil || got != want {
				t.Errorf("%s = %s, %v; want %s", source, got, err, want)
			}
		})
}

var runaways = `
	rows.all(a, rows.all(b, true)) || true => cost limit
	rows.exists(a, rows.map(b, b.absent) == []) => cost limit
	rows.all(a, rows.filter(b, false) == []) => cost limit
	rows.exists(a, rows.exists(b, b.absent > 1)) => cost limit
	rows.map(a, rows.map(b, {"k": b})) => cost limit
	rows.map(a, rows + rows) => cost limit
	rows.map(a, page + "b") => cost limit
	rows.map(a, page.split("")) => cost limit
	rows.map(a, [` + strings.Repeat("1,", 1000) + `1]) => cost limit
	rows.exists(a, {page: 1}[page] == 2) => cost limit
	rows.exists(a, rows.exists(b, b.price / 7 < 0)) => cost limit
	rows.exists(a, rows.distinct() == []) => cost limit
	rows.exists(a, 1 in rows) => cost limit
	rows.exists(a, rows.sortBy(b, b.price) == []) => cost limit
	rows.exists(a, "a".matches("b{1000}" + string(a.qty))) => cost limit
	[[1]]` + strings.Repeat(".map(x, [x, x])", 60) + `.exists(x, x == x) => larger than 4 MiB
	[[1]]` + strings.Repeat(".map(x, x + x)", 60) + ` => cost limit
	rows.exists(a, rows != rows) => cost limit
	rows.exists(a, page.contains("b")) => cost limit
	page.indexOf(page.substring(500000) + "b") => cost limit
	page.matches("(a|b){1000}c") => cost limit
	rows.map(r, page) => larger than 4 MiB
	page.replace("a", page) => larger than 4 MiB
	rows.map(r, "").join(page) => larger than 4 MiB
	lists.range(9000000000) => larger than 4 MiB
	[page, page, page, page] => larger than 4 MiB
	[1]` + strings.Repeat(".map(x, [x, x])", 60) + ` => larger than 4 MiB
	["a"]` + strings.Repeat(".map(x, x + x)", 60) + ` => larger than 4 MiB
	[1.1]` + strings.Repeat(".map(x, x * x)", 60) + ` => more than 500 digits
	[1]` + strings.Repeat(".map(x, [[[[[[[[x]]]]]]]])", 60) + ` => nested more than 200
	[deep] => nested more than 200`

func TestRunawaysAreStopped(t *testing.T) {
	table(t, runaways, func(source, want string) {
		if _, err := eval(source, large); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	})
}

func TestTheWholeTemplateIsLimited(t *testing.T) {
	table(t, `
		"${page}${page}${page}${page}" => larger than 4 MiB
		["${page}", "${page}", "${page}", "${page}"] => larger than 4 MiB
		[`+strings.Repeat(`"${page.contains('b')}",`, 200)+`0] => cost limit
		["${deep}"] => nested more than 200`,
		func(template, want string) {
			if _, err := render([]byte(template), large); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", template, err, want)
			}
		})
}

func BenchmarkRunaways(b *testing.B) {
	for line := range strings.Lines(strings.TrimSpace(runaways)) {
		source, _, _ := strings.Cut(strings.TrimSpace(line), " => ")
		b.Run(source[:min(len(source), 40)], func(b *testing.B) {
			for b.Loop() {
				if _, err := eval(source, large); err == nil {
					b.Fatal("not stopped")
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, err := expr.CompileCondition(`amount > 5000 && order.status == "open"`); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCondition(b *testing.B) {
	condition, err := expr.CompileCondition("amount > 5000")
	if err != nil {
		b.Fatal(err)
	}
	for _, amount := range []string{"9000", "9000.50"} {
		s := scope{"amount": []byte(amount)}
		b.Run(amount, func(b *testing.B) {
			for b.Loop() {
				if holds, err := condition.Holds(s); !holds {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTemplate(b *testing.B) {
	s := scope{"result": []byte(`{"amount":9000.50,"id":"p-1","ok":true}`), "n": []byte("41"), "rows": large["rows"]}
	for name, source := range map[string]string{
		"path":   `"${result.amount}"`,
		"n+1":    `"${n + 1}"`,
		"object": `{"path":"/payments/${result.id}","body":{"amount":"${result.amount * 2}"}}`,
		"100000": `"${` + total + `}"`,
	} {
		template, err := expr.CompileTemplate([]byte(source))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := template.Eval(s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
