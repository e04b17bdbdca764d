package inproc_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

var (
	work  = tasks.Define[item, int]("work")
	three = map[string]int{"n": 3}
)

type item struct{ N int }

// tally loses counts if its calls overlap.
type tally struct {
	calls int
	takes time.Duration
}

func (t *tally) Call(context.Context, item) (int, error) {
	calls := t.calls + 1
	time.Sleep(t.takes)
	t.calls = calls
	return calls, nil
}

type sharedTally struct {
	tasks.Shareable
	calls atomic.Int64
}

func (t *sharedTally) Call(context.Context, item) (int, error) { return int(t.calls.Add(1)), nil }

func TestAnObjectHasOneOwnerWhoseCallsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := bind(t, with(work.HandleWith(&tally{takes: time.Minute})), fanOut)
		_, err := inproc.Concurrent.Run(t.Context(), w, three)
		requireError(t, err, flow.ErrInvalid, `action "work" holds state`)

		owner := must(inproc.OffThread.RunStreaming(t.Context(), w, three, inproc.WithID("first")))
		_, err = inproc.Lockstep.Run(t.Context(), w, three)
		requireError(t, err, flow.ErrConflict, `run "first" owns`)
		check(owner.Wait(t.Context()))
		next := must(inproc.Lockstep.Run(t.Context(), w, three))
		if first, second := string(owner.State().Output), string(next.State().Output); first != "6" || second != "15" {
			t.Fatalf("got %s and %s", first, second)
		}

		must(inproc.Lockstep.RunStreaming(t.Context(), w, three)).Close()
		requireStatus(t, must(inproc.OffThread.Run(t.Context(), w, three)), flow.Completed)
	})
}

func TestACallThatTimedOutKeepsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		object := &tally{takes: 100 * time.Second}
		run := must(inproc.OffThread.Run(t.Context(), bind(t, with(work.HandleWith(object)), fanOut), map[string]int{"n": 2}))
		time.Sleep(time.Hour)
		if synctest.Wait(); len(run.State().Incidents) != 2 || object.calls != 2 {
			t.Fatalf("%d calls were counted, with incidents %v", object.calls, run.State().Incidents)
		}
	})
}

func TestConcurrentRunsShareOrGetTheirOwn(t *testing.T) {
	shared := &sharedTally{}
	sharing := bind(t, with(work.HandleWith(shared)), fanOut)
	separate := bind(t, with(work.HandlePerRun(func() tasks.Object[item, int] { return &tally{} })), fanOut)
	var runs sync.WaitGroup
	for range 50 {
		runs.Go(func() {
			must(inproc.Concurrent.Run(t.Context(), sharing, three))
			if err := complete(t.Context(), separate, three, "6"); err != nil {
				t.Error(err)
			}
		})
	}
	if runs.Wait(); shared.calls.Load() != 150 {
		t.Fatalf("the shared object had %d calls", shared.calls.Load())
	}
}

func TestAFactoryThatPanicsFailsItsCall(t *testing.T) {
	w := bind(t, with(work.HandlePerRun(func() tasks.Object[item, int] { panic("no parts") })), oneCall)
	incidents := must(inproc.Concurrent.Run(t.Context(), w, nil)).State().Incidents
	if len(incidents) != 1 || !strings.Contains(incidents[0].Message, "no parts") {
		t.Fatalf("got %+v", incidents)
	}
}

func TestACancelledChildCompensatesAfterItsParentHasEnded(t *testing.T) {
	const booking = `
name: child
start: book
nodes:
  book: {type: action, action: work, compensate: {action: work}, next: wait}
  wait: {type: signal}`
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		object := &tally{takes: time.Second}
		w := bind(t, with(work.HandlePerRun(func() tasks.Object[item, int] { return object })), parent, booking)
		run := must(mode.Run(t.Context(), w, nil))
		check(run.Cancel(t.Context(), inproc.Cancellation{}))
		if requireStatus(t, must(run.Child(run.State().Children[0])), flow.Cancelled); object.calls != 2 {
			t.Errorf("%d calls", object.calls)
		}
	})
}
