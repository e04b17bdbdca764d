package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheTestsThatThePagesNameExist(t *testing.T) {
	var code strings.Builder
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".tools") {
			return filepath.SkipDir
		}
		if strings.HasSuffix(path, "_test.go") {
			code.WriteString(read(t, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	each(t, "`((?:Test|Benchmark|Fuzz)[A-Z]\\w+)`", func(page, name string) {
		if !strings.Contains(code.String(), "\nfunc "+name+"(") {
			t.Errorf("%s: there is no %s", page, name)
		}
	})
	each(t, "`(\\w+\\.txtar)`", func(page, name string) {
		if _, err := os.Stat("../internal/transcript/testdata/" + name); err != nil {
			t.Errorf("%s: %v", page, err)
		}
	})
}
