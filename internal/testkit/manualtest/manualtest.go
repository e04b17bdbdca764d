// Package manualtest gives tests the text of the manual, which is every Markdown
// page of the repository. Paths are relative to the repository's root.
package manualtest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Root returns the directory of the checkout.
func Root(tb testing.TB) string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("found no go.mod above this test: ", err)
	return ""
}

// Read returns the text of a file.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(Root(tb), path))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// Files lists the files whose names end in suffix, but for those that tools make.
func Files(tb testing.TB, suffix string) (paths []string) {
	tb.Helper()
	err := fs.WalkDir(os.DirFS(Root(tb)), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", ".stride", ".tools", "dist", "node_modules"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(path, suffix):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		tb.Fatal(err)
	}
	return paths
}

// Pages lists the manual's pages.
func Pages(tb testing.TB) []string { return Files(tb, ".md") }

// Code is a piece of code on a page.
type Code struct {
	Page     string
	Language string // of a fenced block that names one
	Text     string
}

// Blocks returns a page's blocks of code, fenced or indented, in order.
func Blocks(tb testing.TB, page string) (blocks []Code) {
	visit(tb, page, func(node ast.Node, source []byte) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			blocks = append(blocks, Code{page, string(node.Language(source)), string(node.Lines().Value(source))})
		case *ast.CodeBlock:
			blocks = append(blocks, Code{page, "", string(node.Lines().Value(source))})
		}
	})
	return blocks
}

// Spans returns the inline code of all pages.
func Spans(tb testing.TB) (spans []Code) {
	for _, page := range Pages(tb) {
		visit(tb, page, func(node ast.Node, source []byte) {
			if node.Kind() != ast.KindCodeSpan {
				return
			}
			span := Code{Page: page}
			for part := node.FirstChild(); part != nil; part = part.NextSibling() {
				span.Text += strings.ReplaceAll(string(part.(*ast.Text).Value(source)), "\n", " ")
			}
			spans = append(spans, span)
		})
	}
	return spans
}

func visit(tb testing.TB, page string, see func(node ast.Node, source []byte)) {
	source := []byte(Read(tb, page))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // which returns no error of its own
		if entering {
			see(node, source)
		}
		return ast.WalkContinue, nil
	})
}
