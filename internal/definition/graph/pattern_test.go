package graph

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/dlclark/regexp2/v2"
	"pgregory.net/rapid"

	"github.com/stride/stride/internal/jsonx"
)

// checkText requires that a schema takes some texts and refuses others.
func checkText(t *testing.T, keyword, value string, valid, invalid []string) {
	t.Helper()
	schema := inputSchema(t, fmt.Sprintf(`{properties: {v: {%s: '%s'}}}`, keyword, value))
	for want, texts := range map[string][]string{"ok": valid, "!/v:": invalid} {
		for _, text := range texts {
			err := schema.Check(fmt.Appendf(nil, `{"v":%s}`, jsonx.String(text)))
			checkOutcome(t, fmt.Sprintf("%s on %.40q", value, text), "ok", err, want)
		}
	}
}

func TestPatternsAreThoseOfECMA262(t *testing.T) {
	for pattern, texts := range map[string][2][]string{
		`^\S+$`:                {{"张三"}, {"张\u3000三", "a\u00a0b", "a\vb", "a\n"}},
		`^[\s\d]+$`:            {{"1\u202f000"}, {"١"}},
		`^[\u4e00-\u9fa5]+$`:   {{"张三"}, {"ann"}},
		`^\u{1F600}$`:          {{"😀"}, {"u"}},
		`^\uD83D\uDE00$`:       {{"😀"}, {"\ufffd\ufffd"}},
		`^.$`:                  {{"😀"}, {"\r", "\u2028"}},
		`^[^]$`:                {{"\n"}, {""}},
		`^\p{Script=Greek}+$`:  {{"αβ"}, {"ab"}},
		`^(?=.*\d)(?!0)\w{3}$`: {{"a1b"}, {"abc", "0ab", "a1b\n"}},
		`^(\w)\1$`:             {{"aa"}, {"ab"}},
		`^(?:[a-z]{4})*$`:      {{strings.Repeat("abcd", 100_000)}, {"abc"}},
		`^(\w+\s?)*$`:          {{"a b"}, {strings.Repeat("a", 100) + "!"}},
		// Go's own syntax, which the first release took.
		`(?i)^\pL[[:digit:].]\-\s\Q.\s\E$`: {{"É1-\u00a0.\\s"}, {"Éx- .\\s"}},
		`(?s)^.$`:                          {{"\n"}, {""}},
	} {
		checkText(t, "pattern", pattern, texts[0], texts[1])
	}
}

func TestBacktrackingIsLimitedForAWholeValue(t *testing.T) {
	const slow = `{pattern: '^(?=(a|aa)+$)'}`
	texts := func(n, length int) string {
		return `{"v":[` + strings.Repeat(`"`+strings.Repeat("a", length)+`!",`, n) + `"b"]}`
	}
	schema := inputSchema(t, `{properties: {v: {items: {not: `+slow+`}}}}`)
	for input, want := range map[string]string{texts(1, 100): "!takes too long", texts(100_000, 24): "!takes too long", texts(3, 3): "ok"} {
		checkOutcome(t, input[:20], "ok", schema.Check([]byte(input)), want)
	}
}

func TestGoMatchesATranslatedPatternAsECMA262Does(t *testing.T) {
	parts := strings.Fields(`a b 1 : - . ^ $ [ [^ ] ( (?: ) | * + ? {2} \s \S \d \W \b \. \\ \] \u00a0 \u{2028} \p{L} \n \0 [\s] [^\S] [:`)
	letters := rapid.RuneFrom([]rune("ab1:-.[]\\ \n\r\v\x00é\u0085\u00a0\u2028\ufeff😀"))
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			pattern := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 6).Draw(t, "pattern"), "")
			reference, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
			if err != nil {
				continue
			}
			m := &matcher{left: maxMatchTime}
			re, err := m.compile(pattern)
			if err != nil {
				t.Fatal(err)
			}
			text := rapid.StringOfN(letters, 0, 3, -1).Draw(t, "text")
			if want, _ := reference.MatchString(text); !m.backtracks && re.MatchString(text) != want {
				t.Fatalf("%s on %q: want %v", pattern, text, want)
			}
		}
	})
}

func TestEachCharacterIsASpaceOrNot(t *testing.T) {
	space, other := regexp.MustCompile("["+spaces+"]"), regexp.MustCompile("["+nonSpaces+"]")
	for r := range rune(0x10100) {
		want := r == '\ufeff' || r != '\u0085' && unicode.IsSpace(r)
		if space.MatchString(string(r)) != want || other.MatchString(string(r)) == want {
			t.Errorf("%U: want %v", r, want)
		}
	}
}

func TestFormats(t *testing.T) {
	for format, texts := range map[string][2][]string{
		"email": {
			{"ann+x@example.com", `"a b"@example.com`, "a@[192.0.2.1]", "a@[IPv6:::1]"},
			{"@example.com", "ann@", "ann@example.com.", "\"a\r\nb\"@example.com", "a@[+1.0.2.1]", "é@example.com"},
		},
		"idn-email":     {{"张三@例子.中国"}, {"@例子.中国", "张三", "a\u00a0b@example.com"}},
		"idn-hostname":  {{"例子.中国"}, {"例 子", ""}},
		"uri":           {{"https://example.com/a%20b?c[]=1#d", "urn:isbn:1"}, {"https://example.com/a b", "https://example.com/?<b>", "https://example.com/é", "/a"}},
		"iri":           {{"https://例子.中国/é"}, {"https://example.com/a b"}},
		"uri-reference": {{"../a", ""}, {"a b", "?%"}},
		"ipv4":          {{"192.0.2.1"}, {"+1.0.2.1", "-0.0.2.1"}},
		"time":          {{"09:30:00.5+01:00"}, {"+9:30:00Z", "09:30:00++1:00"}},
		"date-time":     {{"2027-01-28T09:30:00Z"}, {"2027-01-28T+9:30:00Z"}},
		"regex":         {{`(?=\u4e00)`}, {`(`, strings.Repeat("(?=", 5000) + strings.Repeat(")", 5000)}},
	} {
		checkText(t, "format", format, texts[0], texts[1])
	}
}
