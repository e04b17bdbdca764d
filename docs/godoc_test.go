package docs

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var publicPackages = []string{"flow", "flow/inproc", "flow/flowtest", "tasks", "client", "worker", "scheduler", "breaker"}

// godoc is a package as `go doc` shows it, without bodies and unexported names.
type godoc struct {
	*doc.Package
	fset  *token.FileSet
	files []*ast.File
}

func readGodoc(t *testing.T, dir string) godoc {
	t.Helper()
	g := godoc{fset: token.NewFileSet()}
	names, _ := filepath.Glob(filepath.Join("..", dir, "*.go"))
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(g.fset, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		g.files = append(g.files, file)
	}
	var err error
	if g.Package, err = doc.NewFromFiles(g.fset, g.files, dir); err != nil || len(g.Types) == 0 {
		t.Fatalf("%s has no exported type: %v", dir, err)
	}
	return g
}

func (g godoc) declarations() (all []ast.Node) {
	add := func(funcs []*doc.Func, values ...[]*doc.Value) {
		for _, f := range funcs {
			all = append(all, f.Decl)
		}
		for _, group := range values {
			for _, v := range group {
				all = append(all, v.Decl)
			}
		}
	}
	add(g.Funcs, g.Consts, g.Vars)
	for _, typ := range g.Types {
		all = append(all, typ.Decl)
		add(typ.Funcs, typ.Consts, typ.Vars)
		add(typ.Methods)
	}
	return all
}

func (g godoc) internalImports() map[string]bool {
	names := map[string]bool{}
	for _, file := range g.files {
		for _, spec := range file.Imports {
			switch imported, _ := strconv.Unquote(spec.Path.Value); {
			case !strings.Contains(imported, "/internal/"):
			case spec.Name != nil:
				names[spec.Name.Name] = true
			default:
				names[path.Base(imported)] = true
			}
		}
	}
	return names
}

func TestNoPublicDeclarationShowsAnInternalName(t *testing.T) {
	for _, dir := range publicPackages {
		g := readGodoc(t, dir)
		internal := g.internalImports()
		for _, declaration := range g.declarations() {
			for node := range ast.Preorder(declaration) {
				if from, name := qualified(node); internal[from] {
					t.Errorf("%s: users see %s.%s, which they cannot import", g.fset.Position(node.Pos()), from, name)
				}
			}
		}
	}
}

// `go doc` does not follow an alias, so its comment has to name the fields.
func TestAnAliasNamesItsFields(t *testing.T) {
	structs := map[string]*ast.StructType{}
	for _, typ := range readGodoc(t, "flow").Types {
		structs[typ.Name], _ = typ.Decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType)
	}
	for _, dir := range publicPackages {
		for _, typ := range readGodoc(t, dir).Types {
			from, name := qualified(typ.Decl.Specs[0].(*ast.TypeSpec).Type)
			if from != "flow" || structs[name] == nil {
				continue
			}
			for _, field := range structs[name].Fields.List {
				for _, name := range field.Names {
					if !strings.Contains(typ.Doc, name.Name) {
						t.Errorf("the comment of %s.%s does not name its field %s", dir, typ.Name, name)
					}
				}
			}
		}
	}
}

// qualified splits a name such as flow.Run. Any other node gives nothing.
func qualified(node ast.Node) (from, name string) {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if ident, ok := selector.X.(*ast.Ident); ok {
			return ident.Name, selector.Sel.Name
		}
	}
	return "", ""
}
