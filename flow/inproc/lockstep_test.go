package inproc_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

func TestLockstepMakesNoCallAheadOfItsReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		w := bind(t, with(tasks.Define[order, order]("approve").Handle(func(_ context.Context, o order) (order, error) {
			calls.Add(1)
			return o, nil
		})), loop)
		run := must(inproc.Lockstep.RunStreaming(t.Context(), w, map[string]int{"n": 3}))
		for e, err := range run.WatchStream(t.Context()) {
			check(err)
			time.Sleep(time.Minute)
			if want := min(e.Superstep, 3); calls.Load() != int64(want) {
				t.Fatalf("%d calls had been made at %s of superstep %d", calls.Load(), e.Type, e.Superstep)
			}
		}
		requireStatus(t, run, flow.Completed)
	})
}

func TestLockstepHasNoReleaseTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := bind(t, with(action("work", func(_ context.Context, n int) (int, error) {
			time.Sleep(time.Duration(n) * time.Minute)
			return n, nil
		})), fanOut)
		arrivals := ofType(must(inproc.Lockstep.Run(t.Context(), w, map[string]int{"n": 2})).Events(), flow.BranchArrived)
		if !arrivals[0].At.Equal(arrivals[1].At) {
			t.Fatalf("the branches arrived at %v and %v", arrivals[0].At, arrivals[1].At)
		}
	})
}

func TestLockstepOrderIsTheSameOnEveryRun(t *testing.T) {
	const crowd = `
name: crowd
start: split
nodes:
  split: {type: parallel, each: "${lists.range(14)}", as: i, branch: talk, merge: join}
  talk:
    type: action
    action: talk
    with: {n: "${i}"}
    retry: {backoff: 100ms}
    next: [{when: i % 3 == 0, to: nap}, {when: i % 3 == 1, to: nested}, {to: join}]
  nap: {type: timer, after: "${100 + i}ms"}
  nested: {type: workflow, workflow: leaf}
  join: {type: merge}`
	talk := action("talk", func(ctx context.Context, n int) (int, error) {
		for token := range 3 {
			time.Sleep(rand.N(50 * time.Millisecond))
			check(tasks.Emit(ctx, []int{n, token}))
		}
		if tasks.Info(ctx).Attempt <= 1+n%2 {
			return 0, errors.New("down")
		}
		return n, nil
	})
	synctest.Test(t, func(t *testing.T) {
		w := bind(t, with(talk), crowd,
			`{name: leaf, start: a, nodes: {a: {type: action, action: talk, retry: {backoff: 104ms}}}}`)
		play := func() string {
			run := must(inproc.Lockstep.RunStreaming(t.Context(), w, nil))
			for _, err := range run.WatchStream(t.Context()) {
				check(err)
				time.Sleep(rand.N(time.Millisecond))
			}
			requireStatus(t, run, flow.Completed)
			all := outline(run.Events())
			for _, id := range run.State().Children {
				all += outline(must(run.Child(id)).Events())
			}
			return all
		}
		want := play()
		if tokens := strings.Count(want, " output "); tokens != 3*(7*2+7*3+5*2) {
			t.Fatalf("%d tokens in\n%s", tokens, want)
		}
		for range 20 {
			if got := play(); got != want {
				t.Fatalf("one run had\n%s\nand another\n%s", want, got)
			}
		}
	})
}

func TestEndlessTokensFailTheRun(t *testing.T) {
	token := fmt.Sprintf("%060000d", 0)
	w := bind(t, with(action("work", func(ctx context.Context, _ int) (int, error) {
		for {
			if err := tasks.Emit(ctx, token); err != nil {
				return 0, err
			}
		}
	})), strings.Replace(oneCall, "retry:", "timeout: 5m, retry:", 1))
	for _, mode := range []inproc.Mode{inproc.OffThread, inproc.Lockstep} {
		if run := must(mode.Run(t.Context(), w, nil)).State(); run.Status != flow.Failed || !strings.Contains(run.Message, "64 MiB") {
			t.Errorf("%s: got %+v", mode, run.RunSummary)
		}
	}
}
