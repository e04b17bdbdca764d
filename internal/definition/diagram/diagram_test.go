package diagram

import (
	"flag"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

var update = flag.Bool("update", false, "rewrite the expected diagrams in testdata")

func TestDiagrams(t *testing.T) {
	for _, base := range []string{"testdata/order", "testdata/text"} {
		workflow, err := flow.ParseFile(base + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		for path, got := range map[string]string{base + ".mmd": Mermaid(graph.Of(workflow)), base + ".dot": DOT(graph.Of(workflow))} {
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(path); got != string(want) {
				t.Errorf("%s differs (%v); got:\n%s", path, err, got)
			}
		}
	}
}

func TestLabelsReadBackAsTheirText(t *testing.T) {
	var (
		dotString     = regexp.MustCompile(`^"((?:[^"\\]|\\["\\])*)"$`)
		dotEscape     = regexp.MustCompile(`\\(.)`)
		mermaidString = regexp.MustCompile("^\"((?:[^\"<&#`*$%:]|#\\d+;)*)\"$")
		mermaidEntity = regexp.MustCompile(`#\d+;`)
	)
	const wordJoiner = "#8288;"
	texts := rapid.StringOfN(rapid.SampledFrom([]rune("\"\\<>&#;:`*_$%[]{}|-1nlt金é")), 1, 30, -1)
	rapid.Check(t, func(t *rapid.T) {
		text := texts.Draw(t, "text")
		dot, mermaid := dotString.FindStringSubmatch(dotLabel(text)), mermaidString.FindStringSubmatch(mermaidLabel(text))
		if dot == nil || html.UnescapeString(dotEscape.ReplaceAllString(dot[1], "$1")) != text {
			t.Errorf("DOT has %s", dotLabel(text))
		}
		if mermaid == nil || html.UnescapeString(mermaidEntity.ReplaceAllString(strings.ReplaceAll(mermaid[1], wordJoiner, ""), "&$0")) != text {
			t.Errorf("Mermaid has %s", mermaidLabel(text))
		}
	})
}

func TestLongTextIsCut(t *testing.T) {
	if got, want := dotLabel(strings.Repeat("金", 10_000)), `"`+strings.Repeat("金", maxLineChars-1)+`…"`; got != want {
		t.Errorf("got %s", got)
	}
}
