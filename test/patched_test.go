package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/test/chaos"
)

var patched = flag.Bool("patched", false, "run the tests that build the programs from patched sources")

// patch replaces a text that a file has once.
type patch struct{ file, old, new string }

func (p patch) apply(t *testing.T) (source string) {
	source = string(stridetest.Must(os.ReadFile(p.file))(t))
	if strings.Count(source, p.old) != 1 {
		t.Fatalf("%s no longer has %q once", p.file, p.old)
	}
	return strings.Replace(source, p.old, p.new, 1)
}

// patchedWeather has programs that are built over an overlay, so that the real
// ones need no switch for what the patches do.
func patchedWeather(t *testing.T, patches ...patch) weather {
	if !*patched {
		t.Skip("it needs -patched: see `make chaos-patched`")
	}
	t.Parallel()
	dir, replace := t.TempDir(), map[string]string{}
	for i, p := range patches {
		replace[stridetest.Must(filepath.Abs(p.file))(t)] = writeFile(t, dir, fmt.Sprint(i), p.apply(t))
	}
	overlay := stridetest.Must(json.Marshal(map[string]map[string]string{"Replace": replace}))(t)
	if err := buildInto(dir, "-overlay", writeFile(t, dir, "overlay.json", string(overlay))); err != nil {
		t.Fatal(err)
	}
	return weather{seed: 1, runs: 2000, ticks: 34, patience: 2 * time.Minute, programs: dir}
}

func writeFile(t *testing.T, dir, name, text string) (path string) {
	path = filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// noFencing lets a task's holder commit even if the task has been given to another.
var noFencing = patch{"../internal/store/lua/commit.lua", "  if kind == 't' then\n", `  if kind == 't' and field ~= 'drain' then
    found = call('HMGET', run, '_version', '_turn', '_watchers', '_followers')
    input, receipt, version = field, nil, found[1]
  elseif kind == 't' then
`}

func TestThePatchThatTakesFencingOutStillApplies(t *testing.T) { noFencing.apply(t) }

func TestTheCheckerObjectsWhenFencingIsTakenOut(t *testing.T) {
	w := patchedWeather(t, noFencing)
	w.patience = 45 * time.Second
	found := stormOnAServer(t, w).verdict().Violations[chaos.OneResult]
	if len(found) == 0 {
		t.Fatalf("the checker still finds that %s", chaos.OneResult)
	}
	t.Logf("%d objections, as in %s", len(found), found[0])
}

// Go reads the clock with no call that a library could catch, so the patch is to
// package time. Redis and the bank keep the true time.
func TestChaosWithSkewedClocks(t *testing.T) {
	root := strings.TrimSpace(string(stridetest.Must(exec.Command("go", "env", "GOROOT").Output())(t)))
	w := patchedWeather(t,
		patch{root + "/src/time/time.go", "sec, nsec, mono := runtimeNow()\n", "sec, nsec, mono := runtimeNow()\n\tsec += skew\n"},
		patch{root + "/src/time/sys_unix.go", "// for testing: whatever interrupts a sleep\n", `var skew = func() int64 {
	text, _ := syscall.Getenv("SKEW")
	d, _ := ParseDuration(text)
	return int64(d / Second)
}()

`})
	skews := []string{"10m", "-10m", "1h", "-1h", "45s"}
	w.env = func(member int) []string { return []string{"SKEW=" + skews[member]} }
	s := stormOnAServer(t, w)
	s.require()
	for i, m := range s.members() {
		var line struct{ Time time.Time }
		want := stridetest.Must(time.ParseDuration(skews[i]))(t)
		if err := json.Unmarshal([]byte(m.process.awaitLog(m.program+" ready")), &line); err != nil || (line.Time.Sub(m.ready)-want).Abs() > want.Abs()/2 {
			t.Errorf("the clock of a %s showed %v at %v, and should be out by %v: %v", m.program, line.Time, m.ready, want, err)
		}
	}
}
