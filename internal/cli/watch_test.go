//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

func TestWatchGoesOnAcrossARestart(t *testing.T) {
	w := newWorkspace(t)
	dev := w.dev(purchaseFile)
	w.run(startLarge, 0)
	address := w.read(".stride/url")
	watch := w.start("sh", "-c", "exec stride watch server --json 2>errors")
	watch.await("approval.requested")
	dev.stop()
	w.dev("--listen", strings.TrimPrefix(address, "http://"))
	w.run("stride reject server~9 --as alice --groups managers", 0)

	lines := strings.Split(strings.TrimSpace(watch.wait(1, "run.ended")), "\n")
	for i, line := range lines {
		if !json.Valid([]byte(line)) || !strings.HasPrefix(line, fmt.Sprintf(`{"seq":%d,`, i+1)) {
			t.Fatalf("line %d is %s", i+1, line)
		}
	}
	if got := w.read("errors"); got != "stride: the stream broke off; connecting again\nstride: the run is rejected" {
		t.Error(got)
	}
}

func TestInterruptedRunIsSaved(t *testing.T) {
	w := newWorkspace(t)
	must(t, os.WriteFile(w.path("nap.yaml"), []byte(`{name: nap, start: split, nodes: {
  split: {type: parallel, branches: [sleep, alarm], merge: up},
  sleep: {type: timer, after: 8h}, alarm: {type: signal}, up: {type: merge, wait: any}}}`), 0o600))
	run := w.start("stride", "run", "nap.yaml", "--save", "nap.json")
	run.await("signal.awaited")
	run.interrupt()
	run.wait(1, "the run was stopped: interrupt")
	w.run("stride run nap.yaml --resume nap.json --signal alarm --json", 0, `"status":"completed"`)
}

func TestEmittedTextReadsAsAStream(t *testing.T) {
	var out strings.Builder
	f := feed{terminal: &terminal{out: &stickyWriter{to: &out}}}
	emit := func(attempt int, value json.RawMessage) {
		f.print(&flow.Event{Type: flow.Output, Node: "write", Attempt: attempt, Value: value})
	}
	emit(1, jsonx.String("Once "))
	f.print(&flow.Event{Type: flow.SuperstepCompleted})
	emit(1, jsonx.String("upon\r\na \x1b[2J"))
	emit(2, jsonx.String("Again"))
	emit(2, json.RawMessage(`{"done":1}`))
	for _, want := range []string{"attempt 1\n  │ Once upon\n  │ a \\x1b[2J\n", "attempt 2\n  │ Again\n", `attempt 2, value {"done":1}` + "\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}
