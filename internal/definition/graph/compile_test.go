package graph

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/stride/stride/internal/jsonx"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// mustCompile also checks that the stored form compiles to the same graph.
func mustCompile(t failer, source string) *Graph {
	t.Helper()
	g, problems := Compile("", []byte(source))
	if len(problems) > 0 {
		t.Fatalf("%s", describe(nil, problems))
	}
	again, problems := Compile("", g.Definition)
	if again == nil || string(again.Definition) != string(g.Definition) || describe(again, nil) != describe(g, nil) {
		t.Fatalf("%s does not compile to itself: %s", g.Definition, describe(again, problems))
	}
	return g
}

const clean = `name: 采购
start: étape
nodes:
  étape:
    type: action
    action: echo
    with:
      note: |
        a 😀
        b
    next: fin
  fin:
    type: action
    action: echo
`

func TestDefinitionsAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	const indented = "{\n\t\"nodes\": {\n\t\t\"fin\":\t{\"action\": \"echo\", \"type\": \"action\"},\n\t\t\"\\u00e9tape\" : {\n" +
		"\t\t\t\"type\":\"action\",\n\t\t\t\"action\": \"echo\",\n\t\t\t\"next\": \"fin\",\n\t\t\t\"with\": {\"note\": \"a \\ud83d\\ude00\\nb\\n\"}\n\t\t}\n\t},\n" +
		"\t\"name\": \"采购\",\n\t\"start\": \"étape\"\n}\n"
	want := mustCompile(t, clean).Digest
	for name, source := range map[string]string{
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"markers":      "%YAML 1.2\n---\n# head\n" + strings.ReplaceAll(clean, "echo\n", "echo # why\n") + "...\n",
		"$schema":      "$schema: ./workflow.schema.json\n" + clean,
		"JSON":         indented,
		"JSON, CRLF":   "\uFEFF" + strings.ReplaceAll(indented, "\n", "\r\n"),
		"anchors": `name: 采购
start: &first étape
nodes:
  fin: &echo {type: action, action: echo}
  *first :
    next: fin
    <<: [*echo, {next: ignored, action: ignored}]
    with: {note: "a 😀\nb\n"}
`,
	} {
		t.Run(name, func(t *testing.T) {
			if g := mustCompile(t, source); g.Digest != want {
				t.Errorf("got %s", g.Definition)
			}
		})
	}
	if mustCompile(t, strings.Replace(clean, "😀", "c", 1)).Digest == want {
		t.Error("another definition has the same digest")
	}
}

func withOutput(output string) string {
	return `{"name":"w","start":"a","nodes":{"a":{"type":"end","output":` + output + `}}}`
}

func TestScalarsKeepTheirText(t *testing.T) {
	const numbers = `5000.00,-0.10,1e3,9007199254740993,123456789012345678901234567890`
	g := mustCompile(t, withOutput(`[`+numbers+`, True, ~, no, "010", !!str 010, 1.2.3, 2030-01-31]`))
	if want := withOutput(`[` + numbers + `,true,null,"no","010","010","1.2.3","2030-01-31"]`); string(g.Definition) != want {
		t.Errorf("got %s", g.Definition)
	}
}

func TestColonsInsideListItems(t *testing.T) {
	g := mustCompile(t, withOutput(`[group:x, a:b:c, 12:30, user:007, k: v, "q":1, {n:1}]`))
	if want := withOutput(`["group:x","a:b:c","12:30","user:007",{"k":"v"},{"q":1},{"n":1}]`); string(g.Definition) != want {
		t.Errorf("got %s", g.Definition)
	}
}

func TestAnyJSONTextSurvives(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(" \t\n\"\\:#-<{},&*!'u0\u2028\u0085\uFEFF"))))
	rapid.Check(t, func(t *rapid.T) {
		key, content := text.Draw(t, "key"), text.Draw(t, "content")
		if strings.Contains(key+content, "$") {
			return
		}
		source := withOutput(fmt.Sprintf(`{%s:[%s]}`, jsonx.String(key), jsonx.String(content)))
		if g := mustCompile(t, source); string(g.Definition) != source {
			t.Fatalf("got %s", g.Definition)
		}
	})
}

func TestCompiledFields(t *testing.T) {
	g := mustCompile(t, `
name: w
start: plain
nodes:
  plain: {type: Action, action: a, set: {z: 1, b: 2}, next: 2}
  2: {type: condition, func: f, queue: q, timeout: 2m, retry: {attempts: 1.0, backoff: 1h}, next: fan}
  fan: {type: parallel, each: [1], as: x, branch: join, limit: 3, merge: join}
  join: {type: merge, wait: any, next: end}
  end: {type: END}
`)
	for name, want := range map[string]CallSpec{
		"plain": {Action: "a", Queue: "default", Timeout: 30 * time.Second, Retry: Retry{5, time.Second, 5 * time.Minute}},
		"2":     {Action: "f", Queue: "q", Timeout: 2 * time.Minute, Retry: Retry{1, time.Hour, time.Hour}},
	} {
		if got := *g.Node(name).Call; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	if set := g.Node("plain").Set; set[0].Name != "b" || set[1].Name != "z" {
		t.Errorf("set is not sorted: %v", set)
	}
	fan, join := g.Node("fan"), g.Node("join")
	if p := fan.Parallel; p.Merge != join || p.Branch != join || p.As != "x" || p.Limit != 3 || join.Merge.Parallel != fan || join.Merge.Wait != 1 {
		t.Errorf("got %+v and %+v", p, join.Merge)
	}
	if status := g.Node("end").End.Status; status != "completed" {
		t.Errorf("got status %q", status)
	}
}

func TestCompiledWaits(t *testing.T) {
	g := mustCompile(t, header+`
  n0: {type: signal, deadline: {after: 1h, to: child}, next: named}
  named: {type: signal, signal: 付款}
  child: {type: workflow, workflow: ship, with: {n: 1}}
`)
	first, named, child := g.Node("n0"), g.Node("named"), g.Node("child")
	if first.Signal != "n0" || first.Deadline.To[0].To != child || named.Signal != "付款" || named.Deadline != nil || child.Workflow != "ship" || child.With == nil {
		t.Errorf("got %+v, %+v and %+v", first, named, child)
	}
}

// repeat joins format for each i below n, with i and i+1 as its arguments.
func repeat(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i, i+1)
	}
	return out.String()
}

const header = "name: w\nstart: n0\nnodes:\n"

func chain(nodes int) string {
	return header + repeat(nodes-1, `  n%[1]d:
    type: action
    description: `+strings.Repeat("x", 280)+`
    action: http
    with: {path: "/orders/${id}/%[1]d", body: {amount: "${amount * 2}"}}
    set: {last: "${result.body.id}"}
    next:
      - {when: amount > %[1]d, to: n%[2]d}
      - {to: n0}
`) + fmt.Sprintf("  n%d: {type: end}\n", nodes-1)
}

func nestedBlocks(depth int) string {
	return header + repeat(depth, "  n%[1]d: {type: parallel, branches: [n%[2]d], merge: m%[1]d}\n  m%[1]d: {type: merge}\n") +
		fmt.Sprintf("  n%d: {type: timer, after: 1s}\n", depth)
}

func TestLimits(t *testing.T) {
	mustCompile(t, chain(MaxNodes))
	mustCompile(t, nestedBlocks(maxNesting))
	for _, c := range []struct{ source, want string }{
		{chain(MaxNodes + 1), "from 1 to 2000 nodes"},
		{nestedBlocks(maxNesting + 1), "nested more than 32 deep"},
		{strings.Repeat(" ", MaxBytes+1), "limit of 1 MiB"},
		{strings.Repeat("[", 100_000), "nested more than 64"},
		{strings.Repeat("- ", 100_000), "nested more than 64"},
		{"a0: &a0 []\n" + repeat(100, "a%[2]d: &a%[2]d [*a%[1]d]\n"), "nested more than 64"},
		{repeat(50_000, "k%d: %d\n"), "more than 5000 keys"},
		{strings.Repeat("-\n", 100_000), "left empty"},
		{"{" + repeat(50_000, "k%d%d,") + "}", "left empty"},
		{strings.Repeat("k", 5000) + ": [1]", "longer than 2048 bytes"},
		{header + "  m: {type: merge}\n  n0: {type: parallel, merge: m, branches: [" + strings.Repeat("m,", MaxBranches) + "m]}", "at most 10000 branches"},
		{strings.Repeat("&a ", 100) + "x", "nested more than 64"},
		{"[" + strings.Repeat("- ", 100) + "x]", "nested more than 64"},
		{strings.Repeat("---\na\n", maxMarkers+1), "many documents"},
		{"name: w\nstart: a" + strings.Repeat("<", maxRepeats+1), "2:1: this line has more than 200 <"},
		{`"` + strings.Repeat("a\t", maxRepeats+1) + `"`, "more than 200 tabs"},
		{"input: {anyOf: [" + strings.Repeat("{},", maxSubschemas) + "]}", "at most 5000 objects"},
		{"stages: [" + strings.Repeat("a,", maxProblems+1) + "]", "and 2 more problems"},
		{"name: caf\xe9", "not UTF-8"},
	} {
		if got := describe(Compile("", []byte(c.source))); !strings.Contains(got, c.want) {
			t.Errorf("got %.200s, want %s", got, c.want)
		}
	}
}

func TestAnEarlyFaultCostsLittle(t *testing.T) {
	const repeats = 16 * firstLookBytes // each is a token, and a token takes two allocations or more
	for _, unit := range []string{"[", "]", ",", "*", "- "} {
		source := []byte("[" + strings.Repeat(unit, repeats))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		g, _ := Compile("", source)
		runtime.ReadMemStats(&after)
		if spent := after.Mallocs - before.Mallocs; g != nil || spent > repeats {
			t.Errorf("%q: took %d allocations", unit, spent)
		}
	}
}

func TestTheEndOfAnOpeningIsNoFault(t *testing.T) {
	// Each of these looks like a fault, to a reader who sees only its beginning.
	for _, output := range []string{`"` + strings.Repeat("[", 100) + `"`, strings.Repeat("k", maxPathBytes+1) + ":x", "|\n      a\tb"} {
		tail := header + "  n0:\n    type: end\n    output: " + output + "\n"
		for cut := 1; cut <= 6; cut++ {
			mustCompile(t, strings.Repeat("#", firstLookBytes-len(tail)+cut-1)+"\n"+tail)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add([]byte(clean))
	for _, path := range transcripts(f) {
		for _, c := range readTranscript(f, path) {
			f.Add(c.source())
		}
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		g, problems := Compile("", source)
		if (g == nil) == (len(problems) == 0) {
			t.Fatalf("got graph %v with problems %v", g, problems)
		}
		if g != nil {
			mustCompile(t, string(source))
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for _, nodes := range []int{MaxNodes / 10, MaxNodes} {
		source := chain(nodes)
		for format, text := range map[string][]byte{"yaml": []byte(source), "json": mustCompile(b, source).Definition} {
			b.Run(fmt.Sprintf("%s/%d", format, nodes), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Compile("", text)
				}
			})
		}
	}
}
