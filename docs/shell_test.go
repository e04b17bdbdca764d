package docs

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stride/stride/internal/testkit/manualtest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// bash runs a script in a directory, and returns what it has written to standard output.
func bash(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), env...), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v in\n%s\n%s%s", err, script, output, &complaints)
	}
	return string(output)
}

func TestTheReadmesCommandsRun(t *testing.T) {
	t.Parallel()
	// This test is a part of `make test`, so make only prints what it would do.
	output := bash(t, "..", manualtest.Cover(t, "README.md", "sh").Next(), "MAKEFLAGS=n")
	for _, want := range []string{"approved by alice", "go test -race"} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in\n%s", want, output)
		}
	}
}

// A console block holds commands for the repository's root, each followed by all that it prints.
func TestConsoleBlocksShowWhatIsPrinted(t *testing.T) {
	t.Parallel()
	for page, block := range manualtest.Cover(t, manualtest.AnyPage, "console").All() {
		t.Run(page, func(t *testing.T) {
			var script, shown strings.Builder
			for line := range strings.Lines(block) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script.WriteString(command)
				} else {
					shown.WriteString(line)
				}
			}
			if printed := bash(t, "..", script.String(), "STRIDE_REDIS_URL="+redistest.Start(t).URL()); printed != shown.String() {
				t.Errorf("%sprints\n%s", &script, printed)
			}
		})
	}
}

// `make test-deploy` gives the same commands to the real tools.
func TestTheDeployCommandsNameWhatTheFilesHold(t *testing.T) {
	standIns, dir := manualtest.Read(t, "docs/testdata/standins.sh"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../deploy")); err != nil {
		t.Fatal(err)
	}
	for _, script := range manualtest.Cover(t, "docs/deploy.md", "sh").All() {
		bash(t, dir, standIns+script)
	}
}
