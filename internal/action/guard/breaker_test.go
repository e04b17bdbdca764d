package guard_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

var staysOpen = worker.Config{Breaker: breaker.Settings{Failures: 1, OpenFor: time.Hour}}

func TestAnOutageSpendsNoAttemptOnProbes(t *testing.T) {
	r := newRig(t, "retry: {attempts: 2, backoff: 1ms}")
	r.answerWith(errDown)
	r.addWorker(worker.Config{Breaker: breaker.Settings{Failures: 1, OpenFor: openFor}})
	runs := r.pay(1)
	r.awaitCalls(6)
	r.awaitReason(runs[0], `the breaker of "charge" is open`)

	r.answerWith(nil)
	r.requireAll(runs, flow.Completed)
	if failed := r.History(runs[0], flow.NodeFailed); len(failed) > 0 {
		t.Errorf("attempts were spent: %+v", failed)
	}
	r.awaitBreaker("charge", flow.BreakerClosed, 0)
	r.RequireTidy()
}

func TestOneWorkersTripStopsTheOthers(t *testing.T) {
	r := newRig(t, "")
	r.Define(`{name: other, start: a, nodes: {a: {type: action, action: echo, breaker: charge, queue: other}}}`)
	r.answerWith(errDown)
	stop := r.addWorker(staysOpen)
	r.addWorker(worker.Config{Queues: map[string]int{"other": 1}})
	r.pay(1)
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	redistest.Eventually(t, "the other worker to park a call", func() bool {
		run := r.Until(r.Begin("other", nil), "its call to be settled", func(run flow.Run) bool {
			return run.Status.Final() || run.WaitingOn[0].Reason != ""
		})
		return !run.Status.Final()
	})

	stop()
	r.addWorker(worker.Config{}) // it learns at its start
	r.pay(20)
	r.awaitBreaker("charge", flow.BreakerOpen, 22)
	if calls := len(r.made()); calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestTheBacklogOutlastsEveryProcessAndIsReleasedGradually(t *testing.T) {
	r := newRig(t, "")
	r.answerWith(errDown)
	stop := r.addWorker(staysOpen)
	runs := r.pay(1)
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	runs = append(runs, r.pay(59)...)
	r.awaitBreaker("charge", flow.BreakerOpen, 60)
	stop()
	r.Redis.Restart()
	r.answerWith(nil)
	r.addWorker(worker.Config{})
	r.addWorker(worker.Config{})

	began := time.Now()
	r.set(flow.ForceShut)
	r.requireAll(runs, flow.Completed)
	// From 10 a second, doubling each second, 60 calls take over 2 s.
	if calls := r.made(); len(calls) != 61 || calls[60].at.Sub(began) < 2*time.Second {
		t.Errorf("%d calls in %v", len(calls), calls[len(calls)-1].at.Sub(began))
	}
	for _, run := range runs {
		if parks := r.History(run, flow.NodePostponed); len(parks) != 1 {
			t.Fatalf("parked %d times: %+v", len(parks), parks)
		}
	}
	r.RequireTidy()
}

func TestOneProbeAtATime(t *testing.T) {
	r := newRig(t, "")
	r.answerWith(errDown)
	for range 3 {
		r.addWorker(worker.Config{Breaker: breaker.Settings{Failures: 1, OpenFor: openFor}})
	}
	runs := r.pay(1)
	r.awaitCalls(2)
	leave := r.hold()
	r.awaitBreaker("charge", flow.BreakerOpen, 0)
	runs = append(runs, r.pay(20)...)
	r.awaitBreaker("charge", flow.BreakerOpen, 20)
	if most := r.mostAtOnce(); most != 1 {
		t.Errorf("%d calls at once", most)
	}
	close(leave)
	r.requireAll(runs, flow.Completed)
}

func TestBadCallsCannotKeepItOpen(t *testing.T) {
	r := newRig(t, "retry: {attempts: 2, backoff: 1h}")
	r.answerBy(func(_ context.Context, o order) error {
		if o.N <= 10 {
			return errDown
		}
		return nil
	})
	r.addWorker(worker.Config{Breaker: breaker.Settings{Failures: 1, OpenFor: openFor}})
	r.pay(10)
	r.awaitCalls(12)
	r.requireAll(r.pay(1), flow.Completed)
}

func TestACallWithOneAttemptIsNeverMadeTwice(t *testing.T) {
	r := newRig(t, "retry: {attempts: 1}")
	r.answerWith(errDown)
	r.addWorker(worker.Config{})
	r.requireAll(r.pay(6), flow.Blocked)
	if calls := len(r.made()); calls != 6 {
		t.Errorf("%d calls", calls)
	}
}

func TestASparedTimeoutStillLeavesDoubt(t *testing.T) {
	r := newRig(t, "")
	r.Define(`{name: pay, input: {n: number}, stages: [doubt, sure], start: pay, nodes: {
  pay: {type: action, action: charge, timeout: 200ms, on_error: [{when: error.uncertain, to: doubt}, {to: sure}]},
  doubt: {type: end, stage: doubt}, sure: {type: end, stage: sure}}}`)
	r.hold()
	r.addWorker(staysOpen)
	run := r.pay(1)[0]
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	r.answerWith(tasks.Permanent(errDown))
	r.set(flow.ForceShut)
	if stage := r.Require(run, flow.Completed).Stage; stage != "doubt" {
		t.Errorf("stage %q", stage)
	}
}

func TestASparedCallKeepsToRetryAfter(t *testing.T) {
	r := newRig(t, "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7200")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	cfg := staysOpen
	cfg.Endpoints = map[string]tasks.Endpoint{"bank": {URL: server.URL}}
	r.addWorker(cfg)
	run := r.Begin(r.Define(`{name: w, start: a, nodes: {a: {type: action, action: http, with: {endpoint: bank}}}}`), nil)
	r.awaitReason(run, "is open")
	r.awaitBreaker("bank", flow.BreakerOpen, 0)
	if e := r.History(run, flow.NodePostponed)[0]; e.Due.Sub(e.At) < 2*time.Hour || e.Error.Status != http.StatusTooManyRequests {
		t.Errorf("%+v", e)
	}
}

func TestBusinessErrorsTripNothing(t *testing.T) {
	r := newRig(t, "")
	r.answerWith(tasks.Permanent(errors.New("declined")))
	r.addWorker(staysOpen)
	r.requireAll(r.pay(20), flow.Blocked)
	r.awaitBreaker("charge", flow.BreakerClosed, 0)
}

func TestForcing(t *testing.T) {
	r := newRig(t, "retry: {attempts: 5, backoff: 1ms}")
	stop := r.addWorker(worker.Config{})
	if b := r.set(flow.ForceOpen); b.State != flow.BreakerForcedOpen || b.Since == nil {
		t.Errorf("%+v", b)
	}
	stop()
	r.addWorker(worker.Config{})
	runs := r.pay(3)
	r.awaitBreaker("charge", flow.BreakerForcedOpen, 3)
	if _, err := r.Cancel(t.Context(), runs[2], client.Cancellation{}); err != nil {
		t.Fatal(err)
	}
	r.awaitBreaker("charge", flow.BreakerForcedOpen, 2)
	if calls := len(r.made()); calls != 0 {
		t.Errorf("%d calls", calls)
	}

	r.answerWith(errDown)
	r.set(flow.ForceShut)
	r.requireAll(runs[:2], flow.Blocked)
	r.awaitBreaker("charge", flow.BreakerForcedShut, 0)

	if b := r.set(flow.Automatic); b.State != flow.BreakerClosed {
		t.Errorf("%+v", b)
	}
	redistest.Eventually(t, "it to trip again", func() bool {
		r.pay(1)
		return r.set(flow.Automatic).State == flow.BreakerOpen
	})

	if _, err := r.SetBreaker(t.Context(), "chrage", flow.ForceOpen); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("an unknown name: %v", err)
	}
	if _, err := r.SetBreaker(t.Context(), "charge", "trip"); !errors.Is(err, flow.ErrInvalid) {
		t.Errorf("an unknown mode: %v", err)
	}
}

func TestBreakersArePaged(t *testing.T) {
	r := newRig(t, "")
	r.addWorker(worker.Config{Limits: map[string]tasks.Limit{"a": {}, "b": {}}})
	first := stridetest.Must(r.Breakers(t.Context(), client.Paging{Limit: 2}))(t)
	rest := stridetest.Must(r.Breakers(t.Context(), client.Paging{Limit: 2, Cursor: first.Next}))(t)
	if len(first.Items) != 2 || len(rest.Items) != 1 || rest.Items[0].Name != "charge" || rest.Next != "" {
		t.Errorf("%+v, then %+v", first, rest)
	}
}

func TestTheClosedPathAsksRedisNothing(t *testing.T) {
	r := newRig(t, "")
	r.addWorker(worker.Config{})
	r.requireAll(r.pay(20), flow.Completed)
	// Every admission leaves a record.
	if keys := stridetest.Must(r.Redis.Client().Keys(t.Context(), "stride:*:dependency:*").Result())(t); len(keys) > 0 {
		t.Errorf("%q", keys)
	}
}

func TestANotifyNodeDoesNotWaitOutAnOutage(t *testing.T) {
	r := newRig(t, "")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	channels := worker.Config{Channels: map[string]worker.Channel{"Ops": {URL: server.URL}}}
	stop := r.addWorker(channels)
	stridetest.Must(r.SetBreaker(t.Context(), "channel:ops", flow.ForceOpen))(t)
	stop()
	r.addWorker(channels)
	run := r.Require(r.Begin(r.Define(`{name: w, start: a, nodes: {a: {type: notify, channel: ops}}}`), nil), flow.Completed)
	if failed := r.History(run.ID, flow.NotificationFailed); len(failed) == 0 || failed[0].Due == nil || !strings.Contains(failed[0].Error.Message, "is open") {
		t.Errorf("%+v", failed)
	}
}

func TestAnOptionalCallDoesNotWaitOutAnOutage(t *testing.T) {
	r := newRig(t, "optional: true, retry: {backoff: 1ms}")
	r.answerWith(errDown)
	r.addWorker(staysOpen)
	r.requireAll(r.pay(1), flow.Completed)
	run := r.Require(r.pay(1)[0], flow.Completed)
	if calls := len(r.made()); calls != 1 || len(run.Flags) != 1 || !strings.Contains(run.Flags[0].Message, "is open") {
		t.Errorf("%d calls, flags %+v", calls, run.Flags)
	}
}

func TestACallThatWasNeverMadeCountsAgainstNoBreaker(t *testing.T) {
	r := newRig(t, "breaker: shared, optional: true, retry: {attempts: 2, backoff: 1ms}")
	stop := r.addWorker(staysOpen)
	r.set("open")
	stop()
	r.addWorker(staysOpen)
	if run := r.Require(r.pay(1)[0], flow.Completed); len(run.Flags) != 1 || !strings.Contains(run.Flags[0].Message, `"charge" is open`) {
		t.Errorf("%+v", run.Flags)
	}
	r.awaitBreaker("shared", flow.BreakerClosed, 0)
}

func TestForcingStopsANodeThatNamesAnotherBreaker(t *testing.T) {
	r := newRig(t, "breaker: shared")
	stop := r.addWorker(worker.Config{})
	r.set("open")
	stop()
	r.addWorker(worker.Config{}) // it knows from its start
	runs := r.pay(3)
	r.awaitBreaker("charge", flow.BreakerForcedOpen, 3)
	if calls := len(r.made()); calls > 0 {
		t.Errorf("%d calls", calls)
	}
	r.set("auto")
	r.requireAll(runs, flow.Completed)
}

func TestAWorkerCatchesUpAfterLosingRedis(t *testing.T) {
	r := newRig(t, "")
	r.answerWith(errDown)
	r.addWorker(staysOpen)
	runs := r.pay(1)
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	r.answerWith(nil)
	if err := r.Redis.Client().ClientKillByFilter(t.Context(), "TYPE", "pubsub").Err(); err != nil {
		t.Fatal(err)
	}
	r.set(flow.ForceShut)
	r.requireAll(runs, flow.Completed)
}

func TestACompensationIsParkedToo(t *testing.T) {
	r := newRig(t, "")
	r.answerWith(errDown)
	r.addWorker(staysOpen)
	run := r.Begin(r.Define(`{name: saga, start: hold, nodes: {
  hold: {type: action, action: echo, compensate: {action: charge, with: {n: 2}}, next: pay},
  pay: {type: action, action: charge, with: {n: 1}, compensate: {action: charge, with: {n: 3}}}}}`), nil)
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	stridetest.Must(r.Cancel(t.Context(), run, client.Cancellation{}))(t)
	r.Until(run, "the compensation to be parked", func(run flow.Run) bool {
		return len(run.WaitingOn) == 1 && run.WaitingOn[0].Node == "hold" && run.WaitingOn[0].Reason != ""
	})
	r.awaitBreaker("charge", flow.BreakerOpen, 1)
	r.answerWith(nil)
	r.set(flow.ForceShut)
	r.Require(run, flow.Cancelled)
	if calls := r.made(); len(calls) != 2 || calls[1].n != 2 {
		t.Errorf("%+v", calls)
	}
	r.RequireTidy()
}
