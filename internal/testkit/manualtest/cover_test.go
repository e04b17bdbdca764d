package manualtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func writePage(t *testing.T, text string) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"go.mod": "", "page.md": strings.ReplaceAll(text, "'", "`")} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCodeIsFoundHoweverItIsWritten(t *testing.T) {
	writePage(t, "    a\n\n~~~sh\nb\n~~~\n\n> '''go\n> c\n> '''\n\n1. 'one\n   two'\n\n   '''\n   d\n   '''\n\n| x |\n|---|\n| 'a\\|b' |\n")
	blocks := []Code{{"page.md", "", "a\n"}, {"page.md", "sh", "b\n"}, {"page.md", "go", "c\n"}, {"page.md", "", "d\n"}}
	if got := Blocks(t, "page.md"); !slices.Equal(got, blocks) {
		t.Errorf("got the blocks %q", got)
	}
	if got := Spans(t); !slices.Equal(got, []Code{{"page.md", "", "one two"}, {"page.md", "", "a|b"}}) {
		t.Errorf("got the spans %q", got)
	}
}

// spy keeps a test's errors from failing it.
type spy struct {
	testing.TB
	errors string
}

func (s *spy) Errorf(format string, args ...any) { s.errors += fmt.Sprintf(format, args...) }

func TestABlockThatIsNotTakenFailsItsTest(t *testing.T) {
	writePage(t, "'''sh\nold\n'''\n\n'''sh\nnew\n'''\n")
	var s spy
	t.Run("takes one", func(t *testing.T) {
		s.TB = t
		Cover(&s, AnyPage, "sh").Next()
	})
	if !strings.HasSuffix(s.errors, "does not run:\nnew\n") {
		t.Errorf("got %q", s.errors)
	}
}
