package inproc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

func savedAtRequests(t *testing.T) []byte {
	run := must(inproc.Default.Run(t.Context(), bind(t, with(), parent, child), json.RawMessage(`{"note":"<é>","price":1.10}`)))
	run.Close()
	return must(run.Save())
}

func answer(t *testing.T, mode inproc.Mode, saved []byte) string {
	run := must(mode.Resume(t.Context(), bind(t, with(), parent, child), saved))
	check(run.Approve(t.Context(), run.Requests()[1].ID, ann))
	check(run.Signal(t.Context(), "shipped", inproc.Signalling{Body: 7}))
	return string(run.State().Output)
}

const answered = `{"by":"ann","note":"<é>","parcel":7,"price":1.10}`

func TestResumeInAnotherProcess(t *testing.T) {
	const variable = "INPROC_TEST_SAVED"
	if path := os.Getenv(variable); path != "" {
		fmt.Println(answer(t, inproc.Lockstep, must(os.ReadFile(path))))
		return
	}
	path := filepath.Join(t.TempDir(), "run.json")
	check(os.WriteFile(path, savedAtRequests(t), 0o600))
	other := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
	other.Env = append(os.Environ(), variable+"="+path)
	if out, err := other.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), answered) {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestAFileSavedByAnEditorResumes(t *testing.T) {
	pretty := bytes.NewBufferString("\uFEFF")
	check(json.Indent(pretty, savedAtRequests(t), "", "  "))
	if got := answer(t, inproc.Default, bytes.ReplaceAll(pretty.Bytes(), []byte("\n"), []byte("\r\n"))); got != answered {
		t.Fatalf("got %s", got)
	}
}

func TestResumeNeitherRepeatsNorLosesACall(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		var calls [3]atomic.Int32
		cfg := with(action("work", func(ctx context.Context, n int) (int, error) {
			if calls[n].Add(1); n == 1 {
				<-ctx.Done()
			}
			return 10, ctx.Err()
		}))
		cfg.MaxCalls = 1
		w := bind(t, cfg, fanOut)
		run := must(mode.RunStreaming(t.Context(), w, three))
		go func() { _ = run.Wait(t.Context()) }() // Lockstep needs a driver
		synctest.Wait()                           // the first call's report is held, the second is under way, and the third is queued
		live := must(run.Save())
		run.Close()

		for _, saved := range [][]byte{live, must(run.Save())} {
			resumed := must(mode.Resume(t.Context(), w, saved))
			if incidents := resumed.State().Incidents; len(incidents) != 1 || incidents[0].Kind != flow.FailureUnknown {
				t.Fatalf("got %+v", incidents)
			}
			if check(resumed.Skip(t.Context(), inproc.Skipping{Result: 1})); string(resumed.State().Output) != "21" {
				t.Fatal(outline(resumed.Events()))
			}
		}
		if got := [3]int32{calls[0].Load(), calls[1].Load(), calls[2].Load()}; got != [3]int32{1, 1, 2} {
			t.Fatalf("the calls were made %v times", got)
		}
	})
}

func TestAResumedRunDoesNotWaitForACancelledCallThatNeverBegan(t *testing.T) {
	const leaving = `
name: leaving
start: split
nodes:
  split: {type: parallel, branches: [leave, slow, queued], merge: join}
  leave: {type: action, action: work, with: {n: 0}, next: [{when: result == 0, to: done}, {to: join}]}
  slow: {type: action, action: work, with: {n: 1}}
  queued: {type: action, action: work, with: {n: 2}, compensate: {action: work, with: {n: 3}}}
  join: {type: merge}
  done: {type: end}`
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		cfg := with(action("work", func(ctx context.Context, n int) (int, error) {
			if n == 1 {
				<-ctx.Done()
			} else if n > 1 {
				t.Errorf("call %d was made", n)
			}
			return n, ctx.Err()
		}))
		cfg.MaxCalls = 1
		w := bind(t, cfg, leaving)
		run := must(mode.RunStreaming(t.Context(), w, nil))
		go func() { _ = run.Wait(t.Context()) }() // Lockstep needs a driver
		synctest.Wait()
		live := must(run.Save())
		run.Close()
		for _, saved := range [][]byte{live, must(run.Save())} {
			requireStatus(t, must(mode.Resume(t.Context(), w, saved)), flow.Completed)
		}
	})
}

func TestAResumedRunKeepsItsDeadline(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		began, saved := time.Now(), savedAtRequests(t)
		time.Sleep(time.Minute)
		run := must(mode.ResumeStreaming(t.Context(), bind(t, with(), parent, child), saved))
		check(run.Signal(t.Context(), "shipped", inproc.Signalling{}))
		for _, err := range run.WatchStream(t.Context()) {
			check(err)
		}
		if by := string(run.State().Vars["by"]); by != `"nobody"` || time.Since(began) != time.Hour {
			t.Fatalf("got %s after %v", by, time.Since(began))
		}
	})
}

func TestResumeRefusesWhatDoesNotFit(t *testing.T) {
	saved, w := savedAtRequests(t), bind(t, with(), parent, child)
	resume := func(w *inproc.Workflow, data []byte) error {
		_, err := inproc.Default.Resume(t.Context(), w, data)
		return err
	}
	edited := func(from, to string) []byte { return bytes.Replace(saved, []byte(from), []byte(to), 1) }
	requireError(t, resume(bind(t, with(), child), saved), flow.ErrConflict, `"parent" that differs`)
	requireError(t, resume(bind(t, with(), parent, strings.Replace(child, "1h", "2h", 1)), saved), flow.ErrConflict, `"child" that differs`)
	requireError(t, resume(bind(t, with(), parent), saved), flow.ErrNotFound, `workflow "child"`)
	requireError(t, resume(w, saved[:len(saved)/2]), flow.ErrInvalid, "cut short")
	requireError(t, resume(w, nil), flow.ErrInvalid, "cut short")
	requireError(t, resume(w, []byte("[]")), flow.ErrInvalid, "not what Save returns")
	requireError(t, resume(w, edited(`"stride":1`, `"stride":2`)), flow.ErrInvalid, "format 2")
	requireError(t, resume(w, edited("1.10", "9.10")), flow.ErrInvalid, "checksum")

	var file struct{ Runs json.RawMessage }
	check(json.Unmarshal(saved, &file))
	for _, runs := range []string{
		`[]`, `[{}]`, `7`,
		strings.Replace(string(file.Runs), `"seq":3`, `"seq":4`, 1),
		strings.Replace(string(file.Runs), `"branch":1`, `"branch":9`, 1),
		strings.ReplaceAll(string(file.Runs), `"wait"`, `"gone"`),
	} {
		intact := fmt.Appendf(nil, `{"stride":1,"checksum":%q,"runs":%s}`, must(inproc.Checksum([]byte(runs))), runs)
		if err := resume(w, intact); !errors.Is(err, flow.ErrInvalid) {
			t.Errorf("got %v for %s", err, runs)
		}
	}
}
