package manualtest

import (
	"iter"
	"testing"
)

// AnyPage stands for every page, in Cover.
const AnyPage = ""

// Examples are the blocks that a test has yet to run.
type Examples struct {
	tb   testing.TB
	left []Code
}

// Cover makes a test answer for all the blocks of one language on a page: it
// fails if it ends without having taken each. Write the arguments out, since
// TestEveryBlockHasATest reads these calls to find the blocks that have none.
func Cover(tb testing.TB, page, language string) *Examples {
	tb.Helper()
	pages := []string{page}
	if page == AnyPage {
		pages = Pages(tb)
	}
	e := &Examples{tb: tb}
	for _, page := range pages {
		for _, block := range Blocks(tb, page) {
			if block.Language == language {
				e.left = append(e.left, block)
			}
		}
	}
	if len(e.left) == 0 {
		tb.Fatalf("found no %q block on %v", language, pages)
	}
	tb.Cleanup(func() {
		if len(e.left) > 0 && !tb.Failed() {
			tb.Errorf("%s has a block that this test does not run:\n%s", e.left[0].Page, e.left[0].Text)
		}
	})
	return e
}

// Next takes the text of the next block.
func (e *Examples) Next() string {
	e.tb.Helper()
	if len(e.left) == 0 {
		e.tb.Fatal("the page has fewer blocks than this test runs")
	}
	text := e.left[0].Text
	e.left = e.left[1:]
	return text
}

// All takes the remaining blocks one by one, and yields the page and text of each.
func (e *Examples) All() iter.Seq2[string, string] {
	return func(yield func(page, text string) bool) {
		for len(e.left) > 0 {
			if page := e.left[0].Page; !yield(page, e.Next()) {
				return
			}
		}
	}
}
