// Package docs checks the manual against the product.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// each calls check with the first group of every match in the manual.
func each(t *testing.T, pattern string, check func(page, match string)) {
	pages, _ := filepath.Glob("*.md")
	matches := 0
	for _, page := range append(pages, "../README.md") {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(read(t, page), -1) {
			check(page, match[1])
			matches++
		}
	}
	if matches == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
}

func TestGoIsQuotedFromCodeThatTestsRun(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var code strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		tested := strings.HasPrefix(path, "../examples/") || strings.HasPrefix(path, "../test/") || strings.HasSuffix(path, "_test.go")
		if tested && strings.HasSuffix(path, ".go") {
			code.WriteString(squeeze(read(t, path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	each(t, "(?s)```go\n(.*?)```", func(page, snippet string) {
		if !strings.Contains(code.String(), squeeze(snippet)) {
			t.Errorf("%s: no example or test holds\n%s", page, snippet)
		}
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	each(t, `\]\(([^):"]+)\)`, func(page, link string) {
		file, anchor, _ := strings.Cut(link, "#")
		target := page
		if file != "" {
			target = filepath.Join(filepath.Dir(page), file)
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: %v", page, err)
		} else if heading := "(?im)^#+ " + strings.ReplaceAll(anchor, "-", ".") + "$"; anchor != "" && !regexp.MustCompile(heading).MatchString(read(t, target)) {
			t.Errorf("%s: %s has no such heading", page, link)
		}
	})
}
