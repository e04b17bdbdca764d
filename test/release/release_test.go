//go:build release

// Package release installs Stride as a user would, outside the checkout.
package release

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/manualtest"
)

// shell runs a script in an empty directory, with the checkout in $CHECKOUT.
func shell(t *testing.T, script string, env ...string) (dir, output string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = t.TempDir(), append(append(os.Environ(), env...), "CHECKOUT="+manualtest.Root(t))
	text, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(text), "completed") {
		t.Fatalf("%v:\n%s", err, text)
	}
	return command.Dir, string(text)
}

func TestTheDemoRunsFromAnArchiveOfMakeDist(t *testing.T) {
	dir, output := shell(t, `(cd "$CHECKOUT/dist" && shasum -c SHA256SUMS)
		tar --strip-components 1 -xzf "$CHECKOUT"/dist/stride_*_`+runtime.GOOS+"_"+runtime.GOARCH+`.tar.gz
		for version in "stride version" "scheduler --version" "worker --version"; do ls "$CHECKOUT/dist" | grep -qF "stride_$(./$version)_"; done
		env -i ./stride demo`)
	if strings.Contains(output, "(devel)") {
		t.Error("the programs have no version")
	}
	if program, err := elf.Open(filepath.Join(dir, "stride")); err == nil {
		defer program.Close()
		if libraries, _ := program.ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("stride needs %v", libraries)
		}
	}
}

// A repository with the last commit and no tag stands in for GitHub.
func TestTheDemoRunsAfterGoInstall(t *testing.T) {
	install := regexp.MustCompile(`go install \S+@latest`).FindString(manualtest.Read(t, "docs/start.md"))
	shell(t, `git init -q --bare -b main origin
		git -C "$CHECKOUT" push -q "$PWD/origin" HEAD:refs/heads/main
		git config --file gitconfig "url.file://$PWD/origin.insteadOf" https://$MODULE
		export GIT_CONFIG_GLOBAL=$PWD/gitconfig GOPRIVATE=$MODULE GOBIN=$PWD
		`+install+`
		./stride version | grep "$(git -C origin rev-parse --short=12 main)"
		env -i ./stride demo`, "MODULE=github.com/stride/stride")
}
