//go:build unix

package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/internal/testkit/manualtest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// compile runs a script that calls go, which may take longer than run allows.
func compile(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v in\n%s\n%s", err, script, output)
	}
	return string(output)
}

func TestANewUserCanFollowTheManual(t *testing.T) {
	w, start, calling := newWorkspace(t), manualtest.Cover(t, "docs/start.md", "sh"), manualtest.Cover(t, "docs/calling.md", "sh")
	w.run(start.Next(), 0, "refund 40")
	w.dev()
	w.run(start.Next(), 0, "Expense of 250", "approved by alice", "refund 250")

	service := calling.Next()
	w.run(service+calling.Next(), 0, `"output":"refund 18.50"`)
	w.run(service+"python3 - <<'EOF'\n"+manualtest.Cover(t, "docs/calling.md", "python").Next()+"EOF", 0, "completed refund 12")

	program := manualtest.Read(t, "examples/hello/main.go")
	if lines := strings.Count(program, "\n"); lines >= 50 {
		t.Errorf("the Go example has %d lines", lines)
	}
	must(t, os.Mkdir(w.path("hello"), 0o700))
	must(t, os.WriteFile(w.path("hello/main.go"), []byte(program), 0o600))
	// This checkout stands in for the published module, and its dependencies are at hand.
	const local = `go mod edit -require $MODULE@v0.0.0 -replace "$MODULE=$CHECKOUT"; cp "$CHECKOUT/go.sum" .`
	output := compile(t, w.dir, strings.Replace(start.Next(), "go get .", local, 1)+"go list -deps",
		"GOFLAGS=-mod=mod", "GOPROXY=off", "MODULE=github.com/stride/stride", "CHECKOUT="+manualtest.Root(t))
	if !strings.Contains(output, `completed "Hello, world"`) || !strings.Contains(output, "stride/worker\n") {
		t.Fatal(output)
	}
	for _, barred := range []string{"internal/server/console", "asynqmon", "miniredis", "pgx", "sqlite"} {
		if strings.Contains(output, barred) {
			t.Errorf("a user's worker links %s", barred)
		}
	}
}

// newExpenses has the workflow of docs/start.md, in expense.yaml.
func newExpenses(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.run(manualtest.Blocks(t, "docs/start.md")[0].Text, 0)
	return w
}

func TestABackupIsRestoredByTheManual(t *testing.T) {
	w, old, data := newExpenses(t), redistest.Start(t), t.TempDir()
	steps := manualtest.Cover(t, "docs/operations.md", "sh")
	dev := w.dev("expense.yaml", "--redis-url", old.URL())
	const each = "for id in taxi hotel flight; do "
	w.run(each+`stride start expense --input '{"amount": 250}' --id $id --as bob --wait; done`, 0, "flight~5")
	must(t, old.Client().ConfigSet(t.Context(), "repl-diskless-sync-delay", "0").Err())
	w.run("STRIDE_REDIS_URL="+old.URL()+"\n"+steps.Next(), 0)
	dev.stop()
	old.Kill()

	w.run("DATA="+data+"\n"+steps.Next(), 0)
	restored := stridetest.Must(redisserver.Start(t.Context(), redisserver.Config{Dir: data, Program: os.Getenv("STRIDE_TEST_REDIS_SERVER")}))(t)
	t.Cleanup(restored.Kill)
	dev = w.dev("--redis-url", restored.URL())
	w.run("stride doctor", 0)
	output := w.run(each+"stride approve $id~5 --as alice --groups managers; stride watch $id; done", 0)
	if finished := strings.Count(output, "refund 250"); finished < 3 {
		t.Errorf("%d runs finished:\n%s", finished, output)
	}
	dev.stop()
}

func TestTheManualsACLUserCanRunAWorkflow(t *testing.T) {
	w, redis := newExpenses(t), redistest.Start(t)
	w.run("redis-cli -u "+redis.URL()+" <<'EOF'\n"+manualtest.Cover(t, "docs/failures.md", "").Next()+"EOF", 0, "OK")
	dev := w.dev("expense.yaml", "--redis-url", "redis://stride:PASSWORD@"+redis.Addr())
	w.run(`stride start expense --input '{"amount": 40}' --wait`, 0, "refund 40")
	dev.stop()
}

func TestThePageOnMendingWorks(t *testing.T) {
	w := newWorkspace(t)
	const faulty = `{name: purchase, start: check_amount, nodes: {check_amount: {type: condition, next: [{when: amont > 5000, to: done}]}, done: {type: end}}}`
	const start = `stride start purchase --input '{"amount": 7200}' --id a --wait`
	must(t, os.WriteFile(w.path("faulty.yaml"), []byte(faulty), 0o600))
	dev := w.dev("faulty.yaml")
	w.run(start, 1, "blocked")
	w.run(manualtest.Cover(t, "docs/mending.md", "sh").Next(), 0, "amont", "it would retry 1 run on version 2", "1 of 1 run acted on")
	w.run(start, 0, "version 2", "manager  approval")
	dev.stop()
}

func TestThePageOfTheOrderExampleWorks(t *testing.T) {
	w := newWorkspace(t)
	must(t, os.CopyFS(w.dir, os.DirFS("../../examples/order")))
	w.dev()
	for _, script := range manualtest.Cover(t, "examples/order/README.md", "sh").All() {
		w.run(script, 0, "signal delivered since", `{"postage":4.7,"signed_by":["dora"]}`)
	}
}

// The pages' commands are changed in two ways. Finance is built, since an interrupt
// does not reach the child of `go run`, and it listens on a port that is free.
func TestThePurchaseAndTheCommandLinePagesWorkAcrossARestart(t *testing.T) {
	w, example := newWorkspace(t), manualtest.Cover(t, "examples/purchase/README.md", "sh")
	const usualAddress = "127.0.0.1:8481"
	compile(t, manualtest.Root(t), strings.Replace(example.Next(), "go run", `go build -o "$BIN"`, 1), "BIN="+w.dir)
	w.run("./finance -help", 0, `(default "`+usualAddress+`")`)
	finance := w.start(w.path("finance"), "-listen", anyLoopbackPort)
	finance.await("\n")
	_, address, _ := strings.Cut(strings.TrimSpace(finance.output()), "http://")
	next := func() string { return strings.ReplaceAll(example.Next(), usualAddress, address) }
	command := "exec " + next()
	startDev := func() *program {
		dev := w.start("sh", "-c", command)
		dev.await("In another terminal")
		return dev
	}

	dev := startDev()
	w.run(next(), 0, `"pay_1"`, "approval server~9")
	token := w.read(".stride/token")
	dev.stop()
	if strings.Contains(dev.output(), token) {
		t.Error("dev printed its token")
	}

	dev = startDev()
	if w.read(".stride/token") != token {
		t.Error("the token changed with the restart")
	}
	w.run(next(), 0, "Purchase of 9000", `approved by alice: "within budget"`, `{"id":"pay_2","amount":9000,`)

	page := manualtest.Cover(t, "docs/cli.md", "sh")
	w.run(page.Next(), 0, `"id":"order-17"`, "cancelled")
	w.run(page.Next(), 0, "STRIDE_TOKEN=stride_", "is returned", "6500", "carol acts for alice")
	w.run(page.Next(), 0, "→ manager", "Started run cheaper", `payment_id = "pay_3"`)
	w.run("export STRIDE_ENDPOINT_FINANCE=http://"+address+"\n"+page.Next(), 0, "Purchase of 9000", `"pay_4"`)
	api := w.read(".stride/url")
	dev.stop()
	w.run("ls -A .stride | xargs", 0, ".gitignore archive.db redis token\n")
	w.run("stride runs --url "+api, 1, "nothing answers at "+api, "`stride dev`")
}
