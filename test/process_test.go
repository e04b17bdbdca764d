package test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9/logging"

	"github.com/stride/stride/internal/testkit/redistest"

	// The programs are made of these, so a change in them must void cached results.
	_ "github.com/stride/stride/internal/config/process"
	_ "github.com/stride/stride/scheduler"
)

var (
	binaries          string
	processAttributes *syscall.SysProcAttr
)

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "stride-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	logging.Disable() // of each failure to reach a Redis that a test has killed
	m.Run()
}

var build = sync.OnceValue(func() error { return buildInto(binaries) })

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// buildInto gives the programs the race detector if the tests have it.
func buildInto(dir string, flags ...string) error {
	args := append([]string{"build", "-buildvcs=false", "-o", dir}, flags...)
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	for _, source := range []string{"../cmd/scheduler", "../cmd/worker"} {
		if _, err := os.ReadDir(source); err != nil { // go test notes what a test reads
			return err
		}
		args = append(args, source)
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// process is a running program, which ends with its test at the latest.
type process struct {
	t       testing.TB
	name    string
	command *exec.Cmd
	logPath string
	exited  chan struct{}
}

// launch starts a program with this environment alone.
func launch(t testing.TB, name string, env []string, args ...string) *process {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return launchFile(t, filepath.Join(binaries, name), env, args...)
}

func launchFile(t testing.TB, path string, env []string, args ...string) *process {
	t.Helper()
	name := filepath.Base(path)
	log, err := os.CreateTemp(t.TempDir(), name)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command := exec.Command(path, args...)
	command.Env = append([]string{"STRIDE_LOG_FORMAT=json", "STRIDE_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0"}, env...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, processAttributes
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	p := &process{t, name, command, log.Name(), make(chan struct{})}
	go func() {
		_ = command.Wait() // exitCode reports it
		close(p.exited)
	}()
	t.Cleanup(p.finish)
	return p
}

func (p *process) finish() {
	p.kill()
	if log := p.log(); strings.Contains(log, "DATA RACE") {
		p.t.Errorf("%s had a data race:\n%s", p.name, log)
	} else if p.t.Failed() {
		p.t.Logf("%s:\n%.4000s", p.name, log)
	}
}

func (p *process) log() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		p.t.Fatal(err)
	}
	return string(text)
}

// awaitLog returns the first line of the log that holds a text.
func (p *process) awaitLog(text string) (found string) {
	p.t.Helper()
	redistest.Eventually(p.t, p.name+" to log "+text, func() bool {
		ended := p.hasExited()
		for found = range strings.Lines(p.log()) {
			if strings.Contains(found, text) && strings.HasSuffix(found, "\n") {
				return true
			}
		}
		if ended {
			p.t.Fatalf("%s exited without logging %q", p.name, text)
		}
		return false
	})
	return found
}

// awaitReady returns the address that the process listens on.
func (p *process) awaitReady() string {
	p.t.Helper()
	var line struct{ Addr string }
	if err := json.Unmarshal([]byte(p.awaitLog(p.name+" ready")), &line); err != nil {
		p.t.Fatal(err)
	}
	return line.Addr
}

func (p *process) signal(s os.Signal) {
	if err := p.command.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have exited
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) wantExit(code int) {
	p.t.Helper()
	redistest.Eventually(p.t, p.name+" to exit", p.hasExited)
	if state := p.command.ProcessState; state.ExitCode() != code {
		p.t.Errorf("%s: %v, want exit status %d", p.name, state, code)
	}
}
