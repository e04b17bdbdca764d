package inproc_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

// inEachMode runs on a fake clock, and fails if a goroutine is left blocked.
func inEachMode(t *testing.T, test func(t *testing.T, mode inproc.Mode)) {
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, mode) }) })
	}
}

const oneCall = `{name: one, start: work, nodes: {work: {type: action, action: work, retry: {attempts: 1}, set: {n: "${result}"}}}}`

const (
	parent = `
name: parent
start: split
nodes:
  split: {type: parallel, branches: [nested, wait], merge: join}
  nested: {type: workflow, workflow: child, set: {by: "${result}"}}
  wait: {type: signal, signal: shipped, set: {parcel: "${result}"}}
  join: {type: merge}`
	child = `
name: child
start: ask
nodes:
  ask: {type: approval, assignees: ["group:managers"], set: {by: "${result.actor}"}, next: done, deadline: {after: 1h, to: late}}
  done: {type: end, output: "${by}"}
  late: {type: end, output: nobody}`
)

func TestRunStopsAtRequestsAndResumesWithAnswers(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		ctx, began := t.Context(), time.Now()
		run := must(mode.Run(ctx, bind(t, with(), parent, child), nil, inproc.WithID("r"), inproc.WithStarter("sam")))
		requests, first := run.Requests(), run.NewEvents()
		if len(requests) != 2 || requests[0].Signal != "shipped" || requests[1].Run != "r~c1" || requests[1].Approval.Node != "ask" {
			t.Fatalf("got %+v", requests)
		}
		approval := requests[1].ID
		sam := flow.Decision{Actor: flow.Actor{Name: "sam", Groups: []string{"managers"}}}
		requireError(t, run.Approve(ctx, approval, sam), flow.ErrForbidden, "started this run")
		requireError(t, run.Approve(ctx, "other~1", ann), flow.ErrNotFound, "other~1")
		requireError(t, run.Signal(ctx, "lost", inproc.Signalling{}), flow.ErrNotFound, "lost")
		requireError(t, run.Retry(ctx, inproc.Retrying{}), flow.ErrConflict, "no open incident")
		requireError(t, run.Cancel(ctx, inproc.Cancellation{Actor: "a\nb"}), flow.ErrInvalid, "actor")

		check(run.Approve(ctx, approval, ann))
		requireError(t, run.Reject(ctx, approval, ann), flow.ErrConflict, "already approved")
		check(run.Signal(ctx, "shipped", inproc.Signalling{Body: 7}))
		if got := string(run.State().Output); got != `{"by":"ann","parcel":7}` || time.Since(began) != 0 {
			t.Fatalf("got %s after %v", got, time.Since(began))
		}
		if !reflect.DeepEqual(append(first, run.NewEvents()...), run.Events()) || len(run.NewEvents()) > 0 {
			t.Fatal("the new events do not add up to the history")
		}
	})
}

func TestADeadlinePassesWhileNobodyLooks(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		run := must(mode.Run(t.Context(), bind(t, with(), child), nil))
		approval := run.Requests()[0].ID
		time.Sleep(2 * time.Hour)
		requireError(t, run.Approve(t.Context(), approval, ann), flow.ErrConflict, "deadline")
		if check(run.Wait(t.Context())); string(run.State().Output) != `"nobody"` {
			t.Fatalf("got %+v", run.State())
		}
	})
}

func TestRunWaitsOutATimerUntilItsContextEnds(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		w, began := bind(t, with(), `{name: nap, start: nap, nodes: {nap: {type: timer, after: 1h}}}`), time.Now()
		if requireStatus(t, must(mode.Run(t.Context(), w, nil)), flow.Completed); time.Since(began) != time.Hour {
			t.Fatalf("it took %v", time.Since(began))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		run, err := mode.Run(ctx, w, nil)
		requireError(t, err, context.DeadlineExceeded, "")
		time.Sleep(2 * time.Hour)
		requireStatus(t, run, flow.Waiting)
		requireError(t, run.Cancel(t.Context(), inproc.Cancellation{}), inproc.ErrClosed, "")
	})
}

func TestTheContextStopsALoopAndACall(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		ctx, cancel := context.WithCancel(t.Context())
		w := bind(t, with(action("work", func(ctx context.Context, _ int) (int, error) {
			cancel()
			<-ctx.Done()
			return 0, ctx.Err()
		})), oneCall)
		run, err := mode.Run(ctx, w, nil)
		requireError(t, err, context.Canceled, "")
		if incidents := run.State().Incidents; len(incidents) != 1 || incidents[0].Kind != flow.FailureUnknown {
			t.Fatalf("got %+v", incidents)
		}

		ctx, cancel = context.WithCancel(t.Context())
		run = must(mode.RunStreaming(ctx, bind(t, with(), `{name: spin, start: a, nodes: {a: {type: condition, next: [{when: "true", to: a}, {to: b}]}, b: {type: end}}}`), nil))
		cancel()
		requireError(t, run.Wait(t.Context()), inproc.ErrClosed, "")
	})
}

func TestBadStartsAreRefused(t *testing.T) {
	ctx, purchase := t.Context(), fmt.Sprintf(automaticPurchase, "echo")
	w := bind(t, inproc.Config{MaxRuns: 1}, purchase)
	refused := func(_ *inproc.Run, err error) error { return err }
	requireError(t, refused(inproc.Default.Run(ctx, w, nil)), flow.ErrInvalid, "amount")
	requireError(t, refused(inproc.Default.Run(ctx, w, func() {})), flow.ErrInvalid, "input")
	requireError(t, refused(inproc.Default.Run(ctx, w, order{}, inproc.WithID("a~b"))), flow.ErrInvalid, "id")
	requireError(t, refused(inproc.Mode("fast").Run(ctx, w, order{})), flow.ErrInvalid, "lockstep")
	requireError(t, refused(inproc.Default.Run(ctx, w, order{}, inproc.WithSimulatedClock(time.Now()))), flow.ErrInvalid, "Lockstep")
	run := must(inproc.Default.Run(ctx, w, order{})) // the refusals took no room
	requireError(t, run.Advance(ctx, time.Hour), flow.ErrInvalid, "simulated")

	_, err := inproc.Bind(must(flow.Parse([]byte(oneCall))), inproc.Config{})
	requireError(t, err, flow.ErrNotFound, `node "work": action "work"`)
	other := must(flow.Parse(fmt.Appendf(nil, automaticPurchase, "approve")))
	_, err = inproc.Bind(must(flow.Parse([]byte(purchase))), inproc.Config{Children: []*flow.Workflow{other}})
	requireError(t, err, flow.ErrInvalid, `named "purchase"`)
}

const fanOut = `
name: fan
start: split
nodes:
  split: {type: parallel, each: "${lists.range(n)}", as: i, branch: work, merge: join}
  work: {type: action, action: work, with: {n: "${i}"}, timeout: 90s, retry: {attempts: 1}, set: {part: "${result}"}}
  join: {type: merge, collect: {parts: "${part}"}, next: done}
  done: {type: end, output: "${sum(parts)}"}`

func TestCancelStartsNoCallAndRecordsThoseUnderWay(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		var calls atomic.Int32
		cfg := with(action("work", func(ctx context.Context, n int) (int, error) {
			calls.Add(1)
			<-ctx.Done()
			time.Sleep(time.Second)
			return n, []error{nil, ctx.Err()}[n]
		}))
		cfg.MaxCalls = 2
		w := bind(t, cfg, `{name: top, start: a, nodes: {a: {type: workflow, workflow: fan, with: {n: 10}}}}`, fanOut)
		run := must(mode.RunStreaming(t.Context(), w, nil))
		go func() { _ = run.Wait(t.Context()) }() // Lockstep needs a driver
		synctest.Wait()
		check(run.Cancel(t.Context(), inproc.Cancellation{}))
		nested := must(run.Child(run.State().Children[0]))
		requireStatus(t, nested, flow.Cancelled)

		late := map[int]flow.Event{}
		for e, err := range nested.WatchStream(t.Context()) {
			if check(err); e.Type == flow.NodeLate {
				late[e.Branch] = e
			}
		}
		if calls.Load() != 2 || len(late) != 2 || string(late[1].Value) != "0" || late[2].Error.Kind != flow.FailureUnknown {
			t.Fatalf("%d calls were made, and these recorded: %+v", calls.Load(), late)
		}
	})
}

func TestAChainGetsPastABlockedSibling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := action("slow", func(context.Context, int) (int, error) { time.Sleep(20 * time.Second); return 0, nil })
		quick := action("quick", func(context.Context, int) (int, error) { return 0, nil })
		events := must(inproc.Default.Run(t.Context(), bind(t, with(slow, quick), `
name: siblings
start: split
nodes:
  split: {type: parallel, branches: [slow, a], merge: join}
  slow: {type: action, action: slow}
  a: {type: action, action: quick, next: b}
  b: {type: action, action: quick, next: c}
  c: {type: action, action: quick}
  join: {type: merge}`), nil)).Events()
		began, arrivals := events[0].At, ofType(events, flow.BranchArrived)
		if chain, slow := arrivals[0].At.Sub(began), arrivals[1].At.Sub(began); chain != time.Second || slow != 20*time.Second {
			t.Fatalf("the chain ended after %v, and its sibling after %v", chain, slow)
		}
	})
}

func TestTheBarrierAppliesReportsInBranchOrder(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		w := bind(t, with(action("work", func(_ context.Context, n int) (int, error) {
			time.Sleep(time.Duration(5-n) * 100 * time.Millisecond)
			return n, nil
		})), fanOut)
		arrivals := ofType(must(mode.Run(t.Context(), w, map[string]int{"n": 5})).Events(), flow.BranchArrived)
		for i := range 5 {
			if arrivals[i].Branch != i+1 {
				t.Fatal(outline(arrivals))
			}
		}
	})
}

func TestMoreBranchesThanOnePlanStarts(t *testing.T) {
	w := bind(t, with(action("work", func(context.Context, int) (int, error) { return 1, nil })), fanOut)
	for _, mode := range modes {
		if run := must(mode.Run(t.Context(), w, map[string]int{"n": 2100})).State(); string(run.Output) != "2100" {
			t.Errorf("%s: the run is %s, with output %s", mode, run.Status, run.Output)
		}
	}
}

func TestSlowCallsDoNotHoldBackTheRestOfAWideParallel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := with(action("work", func(context.Context, int) (int, error) { time.Sleep(time.Minute); return 1, nil }))
		cfg.MaxCalls = 2000
		began := time.Now()
		if check(complete(t.Context(), bind(t, cfg, fanOut), map[string]int{"n": 1001}, "1001")); time.Since(began) > 61*time.Second {
			t.Fatalf("it took %v", time.Since(began))
		}
	})
}

func TestTokensReachEveryReaderBeforeTheActionReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const readers = 3
		var seen, done sync.WaitGroup
		seen.Add(readers)
		w := bind(t, with(action("work", func(ctx context.Context, _ int) (int, error) {
			err := tasks.Emit(ctx, "token")
			seen.Wait()
			return 1, err
		})), oneCall)
		run := must(inproc.OffThread.RunStreaming(t.Context(), w, nil))
		for range readers {
			done.Go(func() {
				var events []flow.Event
				for e, err := range run.WatchStream(t.Context()) {
					if check(err); e.Type == flow.Output {
						seen.Done()
					}
					events = append(events, e)
				}
				if !reflect.DeepEqual(events, run.Events()) {
					t.Errorf("a reader got\n%s", outline(events))
				}
			})
		}
		done.Wait()
		requireStatus(t, run, flow.Completed)

		unread := must(inproc.OffThread.RunStreaming(t.Context(), w, nil))
		synctest.Wait()
		requireStatus(t, unread, flow.Completed)
	})
}

func TestAStreamEndsWithWhatStoppedIt(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode inproc.Mode) {
		run := must(mode.RunStreaming(t.Context(), bind(t, with(), child), nil))
		last := func(ctx context.Context) (last error) {
			for _, last = range run.WatchStream(ctx) {
			}
			return last
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		requireError(t, last(ctx), context.DeadlineExceeded, "")
		time.AfterFunc(time.Minute, run.Close)
		requireError(t, last(t.Context()), inproc.ErrClosed, "")
	})
}

func TestIntakeIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := with(action("work", func(context.Context, int) (int, error) { time.Sleep(10 * time.Second); return 1, nil }))
		cfg.MaxRuns, cfg.MaxCalls = 2, 1
		w, began := bind(t, cfg, oneCall), time.Now()
		must(inproc.Concurrent.RunStreaming(t.Context(), w, nil))
		must(inproc.Concurrent.RunStreaming(t.Context(), w, nil))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := inproc.Concurrent.RunStreaming(ctx, w, nil)
		requireError(t, err, context.DeadlineExceeded, "2 active runs")

		third := must(inproc.Concurrent.RunStreaming(t.Context(), w, nil))
		admitted := time.Since(began)
		if check(third.Wait(t.Context())); admitted != 10*time.Second || time.Since(began) != 30*time.Second {
			t.Fatalf("the third run began after %v, and ended after %v", admitted, time.Since(began))
		}

		parks := bind(t, inproc.Config{MaxRuns: 1}, child)
		for range 3 {
			requireStatus(t, must(inproc.Concurrent.Run(t.Context(), parks, nil)), flow.Waiting)
		}
	})
}

func TestRetryKeepsTheKeyAndAnIDFixesIt(t *testing.T) {
	var keys []string
	w := bind(t, with(action("work", func(ctx context.Context, _ int) (int, error) {
		keys = append(keys, tasks.IdempotencyKey(ctx))
		return 0, errors.New("down")
	})), oneCall)
	run := must(inproc.Default.Run(t.Context(), w, nil, inproc.WithID("a")))
	check(run.Retry(t.Context(), inproc.Retrying{}))
	check(run.Skip(t.Context(), inproc.Skipping{Result: 5}))
	must(inproc.Default.Run(t.Context(), w, nil, inproc.WithID("a")))
	must(inproc.Default.Run(t.Context(), w, nil))
	if output := string(run.State().Output); output != `{"n":5}` || keys[0] != keys[1] || keys[0] != keys[2] || keys[0] == keys[3] {
		t.Fatalf("got %s, and keys %v", output, keys)
	}
}
