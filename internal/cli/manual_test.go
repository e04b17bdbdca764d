//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stride/stride/internal/redisserver"
	"github.com/stride/stride/internal/redistest"
	"github.com/stride/stride/internal/stridetest"
)

func TestANewUserCanFollowTheManual(t *testing.T) {
	w := newWorkspace(t)
	start := shellBlocks(t, "docs/start.md", 3)
	w.run(start[0], 0, "refund 40")
	w.dev()
	w.run(start[1], 0, "Expense of 250", "approved by alice", "refund 250")

	service := "export STRIDE_URL=$(cat .stride/url) $(stride token create shop --role service | grep -o 'STRIDE_TOKEN=[A-Za-z0-9_]*')\n"
	_, python, _ := strings.Cut(string(stridetest.Must(os.ReadFile("../../docs/calling.md"))(t)), "```python\n")
	python, _, _ = strings.Cut(python, "```")
	w.run(service+shellBlocks(t, "docs/calling.md", 1)[0], 0, `"output":"refund 18.50"`)
	w.run(service+"python3 - <<'EOF'\n"+python+"EOF", 0, "completed refund 12")

	program := stridetest.Must(os.ReadFile("../../examples/hello/main.go"))(t)
	if lines := strings.Count(string(program), "\n"); lines >= 50 {
		t.Errorf("the Go example has %d lines", lines)
	}
	must(t, os.Mkdir(w.path("hello"), 0o700))
	must(t, os.WriteFile(w.path("hello/main.go"), program, 0o600))
	// This checkout stands in for the published module, and its dependencies are at hand.
	checkout := stridetest.Must(filepath.Abs("../.."))(t)
	w.env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOPROXY=off")
	local := "go mod edit -require github.com/stride/stride@v0.0.0 -replace 'github.com/stride/stride=" + checkout + "'\ncp '" + checkout + "/go.sum' ."
	script := strings.Replace(start[2], "go mod tidy", local, 1)
	build := exec.CommandContext(t.Context(), "sh", "-ec", script+"go list -deps") // it may take longer than a program is given
	build.Dir, build.Env = w.dir, w.env
	output, err := build.CombinedOutput()
	if err != nil || !strings.Contains(string(output), `completed "Hello, world"`) || !strings.Contains(string(output), "stride/worker\n") {
		t.Fatalf("%v: %s", err, output)
	}
	for _, barred := range []string{"internal/console", "asynqmon", "miniredis", "pgx", "sqlite"} {
		if strings.Contains(string(output), barred) {
			t.Errorf("a user's worker links %s", barred)
		}
	}
}

func TestABackupIsRestoredByTheManual(t *testing.T) {
	w, old, data := newWorkspace(t), redistest.Start(t), t.TempDir()
	start, steps := shellBlocks(t, "docs/start.md", 3), shellBlocks(t, "docs/operations.md", 2)
	w.run(start[0], 0)
	dev := w.dev("expense.yaml", "--redis-url", old.URL())
	const each = "for id in taxi hotel flight; do "
	w.run(each+`stride start expense --input '{"amount": 250}' --id $id --as bob --wait; done`, 0, "flight~5")
	must(t, old.Client().ConfigSet(t.Context(), "repl-diskless-sync-delay", "0").Err())
	w.run("STRIDE_REDIS_URL="+old.URL()+"\n"+steps[0], 0)
	dev.stop()
	old.Kill()

	w.run("DATA="+data+"\n"+steps[1], 0)
	restored := stridetest.Must(redisserver.Start(t.Context(), redisserver.Config{Dir: data}))(t)
	t.Cleanup(restored.Kill)
	dev = w.dev("--redis-url", restored.URL())
	w.run("stride doctor", 0)
	output := w.run(each+"stride approve $id~5 --as alice --groups managers; stride watch $id; done", 0)
	if finished := strings.Count(output, "refund 250"); finished < 3 {
		t.Errorf("%d runs finished:\n%s", finished, output)
	}
	dev.stop()
}
