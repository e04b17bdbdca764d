package graph

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// A transcript holds cases of the form "=== title", a definition, "----", and
// what compiling it gives. One that begins with `nodes` gets a name appended,
// and starts at node a.
type transcriptCase struct{ title, definition, want string }

func readTranscript(t testing.TB, path string) []transcriptCase {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []transcriptCase
	for _, text := range strings.Split(string(data), "=== ")[1:] {
		title, rest, _ := strings.Cut(text, "\n")
		definition, want, _ := strings.Cut(rest, "----\n")
		cases = append(cases, transcriptCase{title, definition, strings.TrimSpace(want)})
	}
	return cases
}

func (c transcriptCase) source() []byte {
	if strings.HasPrefix(c.definition, "nodes:") {
		return []byte(c.definition + "name: w\nstart: a\n")
	}
	return []byte(c.definition)
}

// describe lists the problems, or else the nodes that lie in a block.
func describe(g *Graph, problems []Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.String())
	}
	if g != nil {
		lines = append(lines, "ok")
		for _, n := range g.Nodes {
			if n.Block != nil {
				lines = append(lines, n.Name+" in "+n.Block.Name)
			}
		}
	}
	return strings.Join(lines, "\n")
}

func transcripts(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no transcripts")
	}
	return paths
}

func TestTranscripts(t *testing.T) {
	for _, path := range transcripts(t) {
		var rewritten []string
		for _, c := range readTranscript(t, path) {
			got := describe(Compile("", c.source()))
			rewritten = append(rewritten, "=== "+c.title+"\n"+c.definition+"----\n"+got+"\n")
			if got != c.want && !*update {
				t.Errorf("%s: %s:\ngot:\n%s\nwant:\n%s", path, c.title, got, c.want)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(rewritten, "\n")), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}
