package docs

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"strconv"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/manualtest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

type subject struct{ page, language string }

// covered finds the calls of manualtest.Cover in the files that `make test` compiles.
func covered(t *testing.T) map[subject]bool {
	subjects := map[subject]bool{}
	for _, path := range manualtest.Files(t, "_test.go") {
		source := manualtest.Read(t, path)
		if !strings.Contains(source, "manualtest.Cover(") || !stridetest.Must(build.Default.MatchFile("..", path))(t) {
			continue
		}
		for node := range ast.Preorder(stridetest.Must(parser.ParseFile(token.NewFileSet(), path, source, 0))(t)) {
			call, ok := node.(*ast.CallExpr)
			if !ok || types.ExprString(call.Fun) != "manualtest.Cover" {
				continue
			}
			s := subject{manualtest.AnyPage, stridetest.Must(strconv.Unquote(types.ExprString(call.Args[2])))(t)}
			if page := types.ExprString(call.Args[1]); page != "manualtest.AnyPage" {
				s.page = stridetest.Must(strconv.Unquote(page))(t)
			}
			subjects[s] = true
		}
	}
	return subjects
}

// A test that covers a page fails for a block that it leaves out. This one fails for the rest.
func TestEveryBlockHasATest(t *testing.T) {
	tests := covered(t)
	for _, page := range manualtest.Pages(t) {
		for i, block := range manualtest.Blocks(t, page) {
			diagram := page == "docs/architecture.md" && i == 0 && block.Language == ""
			if !diagram && !tests[subject{page, block.Language}] && !tests[subject{manualtest.AnyPage, block.Language}] {
				t.Errorf("no test calls manualtest.Cover(t, %q, %q) to run\n%s", page, block.Language, block.Text)
			}
		}
	}
}
