//go:build unix

package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/internal/testkit/redistest"
)

const purchaseFile = "examples/purchase/purchase.yaml"

// workspace is a user's directory and environment.
type workspace struct {
	t   *testing.T
	dir string
	env []string
}

func newWorkspace(t *testing.T, env ...string) *workspace {
	t.Parallel()
	w := &workspace{t, t.TempDir(), append([]string{quickExit, "PATH=" + os.Getenv("PATH"), "STRIDE_LISTEN=" + anyLoopbackPort}, env...)}
	must(t, os.MkdirAll(filepath.Dir(w.path(purchaseFile)), 0o700))
	must(t, os.WriteFile(w.path(purchaseFile), purchase.Definition, 0o600))
	return w
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) read(name string) string {
	text, err := os.ReadFile(w.path(name))
	must(w.t, err)
	return strings.TrimSpace(string(text))
}

// run runs a shell script to its end.
func (w *workspace) run(script string, wantCode int, wantText ...string) string {
	w.t.Helper()
	return w.start("sh", "-ec", script).wait(wantCode, wantText...)
}

// dev starts `stride dev`, and waits until it is up.
func (w *workspace) dev(args ...string) *program {
	w.t.Helper()
	dev := w.start("stride", append([]string{"dev"}, args...)...)
	dev.await("In another terminal")
	return dev
}

// program is a process that ends with its test, if not before.
type program struct {
	t      *testing.T
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func (w *workspace) start(name string, args ...string) *program {
	log, err := os.Create(filepath.Join(w.t.TempDir(), "output"))
	must(w.t, err)
	defer log.Close()
	p := &program{w.t, exec.CommandContext(w.t.Context(), name, args...), log.Name(), make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = w.dir, w.env, log, log
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(os.Interrupt) }
	must(w.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // wait checks the exit code
		close(p.exited)
	}()
	w.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *program) output() string {
	text, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(text)
}

func (p *program) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *program) await(text string) {
	p.t.Helper()
	redistest.Eventually(p.t, text, func() bool { return p.ended() || strings.Contains(p.output(), text) })
	p.require(text)
}

func (p *program) require(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.output(), text) {
			p.t.Fatalf("%v did not print %q:\n%s", p.cmd.Args, text, p.output())
		}
	}
}

func (p *program) wait(wantCode int, wantText ...string) string {
	p.t.Helper()
	redistest.Eventually(p.t, "the end of "+p.cmd.String(), p.ended)
	if code := p.cmd.ProcessState.ExitCode(); code != wantCode {
		p.t.Fatalf("%v exited with %d, want %d:\n%s", p.cmd.Args, code, wantCode, p.output())
	}
	p.require(wantText...)
	return p.output()
}

func (p *program) interrupt() { must(p.t, p.cmd.Process.Signal(os.Interrupt)) }

func (p *program) stop() {
	p.t.Helper()
	p.interrupt()
	p.wait(0, "Stopped.")
}
