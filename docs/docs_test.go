// Package docs checks the manual against the product.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/manualtest"
)

func TestLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([^):"#]*)#?([^):"]*)\)`)
	for _, page := range manualtest.Pages(t) {
		for _, link := range links.FindAllStringSubmatch(manualtest.Read(t, page), -1) {
			target, file, anchor := page, link[1], link[2]
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(filepath.Join("..", target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := "(?im)^#+ " + strings.ReplaceAll(anchor, "-", ".") + "$"; anchor != "" && !regexp.MustCompile(heading).MatchString(manualtest.Read(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, anchor)
			}
		}
	}
}
