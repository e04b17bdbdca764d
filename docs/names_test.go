package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/manualtest"
)

// goCode joins the Go files that keep picks.
func goCode(t *testing.T, keep func(path string) bool) string {
	var code strings.Builder
	for _, path := range manualtest.Files(t, ".go") {
		if keep(path) {
			code.WriteString(manualtest.Read(t, path))
		}
	}
	return code.String()
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

func onDisk(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// Package cli checks the commands and flags of stride.
func TestWhatThePagesNameExists(t *testing.T) {
	tests := goCode(t, isTest)
	product := goCode(t, func(path string) bool { return !isTest(path) })
	hasText := func(text string) bool { return strings.Contains(product, `"`+text+`"`) }
	makefile, dist := manualtest.Read(t, "Makefile"), manualtest.Read(t, ".ci/dist")
	spans := manualtest.Spans(t)

	for _, kind := range []struct {
		name, pattern string
		exists        func(page string, match []string) bool
	}{
		{"test", `^(Test|Benchmark|Fuzz)[A-Z]\w+$`, func(_ string, match []string) bool {
			return strings.Contains(tests, "\nfunc "+match[0]+"(")
		}},
		{"transcript", `^\w+\.txtar$`, func(_ string, match []string) bool {
			return onDisk("../internal/testkit/transcript/testdata", match[0])
		}},
		{"make target or setting", `^make (\S+)(.*)`, func(_ string, match []string) bool {
			return strings.Contains(makefile, "\n"+match[1]+":") && !slices.ContainsFunc(strings.Fields(match[2]), func(setting string) bool {
				name, _, _ := strings.Cut(setting, "=")
				return !strings.Contains(makefile, "\n"+name+" ?=") && !strings.Contains(dist, "${"+name+":-")
			})
		}},
		{"package", `^go (?:run|test|install) (?:.* )?(\.\.?/\S+)`, func(page string, match []string) bool {
			return onDisk("..", match[1]) || onDisk("..", filepath.Dir(page), match[1])
		}},
		{"variable", `(STRIDE_\w*)(\*)?(?:<NAME>(\w*))?`, func(_ string, match []string) bool {
			name, wildcard, suffix := match[1], match[2], match[3]
			if wildcard != "" {
				return strings.Contains(product, `"`+name)
			}
			return hasText(name) && (suffix == "" || hasText(suffix))
		}},
	} {
		pattern, found := regexp.MustCompile(kind.pattern), false
		for _, span := range spans {
			for _, match := range pattern.FindAllStringSubmatch(span.Text, -1) {
				found = true
				if !kind.exists(span.Page, match) {
					t.Errorf("%s: %s: there is no such %s", span.Page, match[0], kind.name)
				}
			}
		}
		if !found {
			t.Errorf("nothing matches %s", pattern)
		}
	}
}
