package exec_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
)

type order struct {
	Amount int       `json:"amount"`
	Due    time.Time `json:"due"`
	Note   any       `json:"note"`
}

type body = func(context.Context, order) (any, error)

var charge = tasks.Define[order, any]("charge")

func executor(tb testing.TB, fn body) *exec.Executor {
	tb.Helper()
	e, err := exec.New(charge.Handle(fn))
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func returning(result any, err error) body {
	return func(context.Context, order) (any, error) { return result, err }
}

func TestActionSeesItsCall(t *testing.T) {
	e := executor(t, func(ctx context.Context, in order) (any, error) {
		return []any{in.Note, tasks.IdempotencyKey(ctx), tasks.Info(ctx)}, nil
	})
	got := e.Run(t.Context(), exec.Call{
		Run: "r", Workflow: "w", Node: "n", Action: "charge", Key: "abc", Attempt: 2,
		Input: json.RawMessage(`{"note":9007199254740993.10}`),
	})
	const want = `[9007199254740993.10,"ba7816bf8f01cfea414140de5dae2223",{"Run":"r","Workflow":"w","Node":"n","Attempt":2}]`
	if string(got.Result) != want {
		t.Fatalf("got %s, %+v", got.Result, got.Failure)
	}
}

func TestNames(t *testing.T) {
	ok := returning(nil, nil)
	e := executor(t, ok)
	if got := e.Run(t.Context(), exec.Call{Action: "echo"}); string(got.Result) != "{}" {
		t.Errorf("echo: %+v", got)
	}
	if got := e.Run(t.Context(), exec.Call{Action: "chargeback"}); !got.Unoffered || !strings.Contains(got.Reason, "chargeback") {
		t.Errorf("an unknown action: %+v", got)
	}
	for _, name := range []string{"", "echo", "charge"} {
		if _, err := exec.New(charge.Handle(ok), tasks.Define[order, any](name).Handle(ok)); err == nil {
			t.Errorf("a handler named %q was accepted", name)
		}
	}
}

type stateful struct{}

func (stateful) Call(context.Context, order) (any, error) { return nil, nil }

func TestStateThatRunsCannotShareIsRefused(t *testing.T) {
	perRun := charge.HandlePerRun(func() tasks.Object[order, any] { return stateful{} })
	for _, handler := range []tasks.Handler{charge.HandleWith(stateful{}), perRun} {
		if _, err := exec.New(handler); err == nil || !strings.Contains(err.Error(), `"charge" holds state`) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := exec.New(charge.HandleWith(struct {
		tasks.Shareable
		stateful
	}{})); err != nil {
		t.Error(err)
	}
}

func TestFailures(t *testing.T) {
	var nilError *json.SyntaxError
	for _, c := range []struct {
		fn        body
		input     string
		condition bool
		kind      flow.FailureKind
		permanent bool
		message   string
	}{
		{fn: returning(nil, errors.New("down")), kind: flow.FailureError, message: "down"},
		{fn: returning(nil, errors.New("x"+strings.Repeat("é", 1e5))), kind: flow.FailureError, message: "é…"},
		{fn: returning(nil, fmt.Errorf("card: %w", tasks.Permanent(errors.New("no")))), kind: flow.FailureError, permanent: true, message: "card: no"},
		{fn: func(context.Context, order) (any, error) { panic("boom") }, kind: flow.FailurePanic, message: "panicked: boom"},
		{fn: func(context.Context, order) (any, error) { runtime.Goexit(); return nil, nil }, kind: flow.FailurePanic, message: "Goexit"},
		{fn: returning(nil, nilError), kind: flow.FailurePanic, message: "nil pointer"},
		{fn: returning(math.NaN(), nil), kind: flow.FailureResult, permanent: true, message: "NaN"},
		{fn: returning(strings.Repeat("x", jsonx.MaxValueBytes), nil), kind: flow.FailureResult, permanent: true, message: "4 MiB"},
		{fn: returning(1, nil), condition: true, kind: flow.FailureError, permanent: true, message: "expected a boolean"},
		{input: `{"amount":"9"}`, kind: flow.FailureInput, permanent: true, message: `field "amount"`},
		{input: `{"amount":9,"due":"soon"}`, kind: flow.FailureInput, permanent: true, message: `field "due"`},
	} {
		got := executor(t, c.fn).Run(t.Context(), exec.Call{Action: "charge", Input: json.RawMessage(c.input), Condition: c.condition})
		f := got.Failure
		if f == nil || got.Result != nil || f.Kind != c.kind || got.Permanent != c.permanent ||
			!strings.Contains(f.Message, c.message) || len(f.Message) > 2100 || !utf8.ValidString(f.Message) {
			t.Errorf("%s: got %+.200v, permanent %v", c.message, f, got.Permanent)
		}
	}
}

func TestTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		for name, fn := range map[string]body{
			"deaf":    func(context.Context, order) (any, error) { <-release; return nil, nil },
			"heedful": func(ctx context.Context, _ order) (any, error) { <-ctx.Done(); return nil, ctx.Err() },
		} {
			began := time.Now()
			got := executor(t, fn).Run(t.Context(), exec.Call{Action: "charge", Timeout: time.Minute})
			if got.Failure == nil || got.Failure.Kind != flow.FailureTimeout || time.Since(began) != time.Minute {
				t.Errorf("%s: got %+v after %v", name, got.Failure, time.Since(began))
			}
		}
	})
}

func TestAContextThatIsFirstReadLateHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for work, want := range map[time.Duration]error{0: context.Canceled, time.Hour: context.DeadlineExceeded} {
			var kept context.Context
			returned := make(chan struct{})
			executor(t, func(ctx context.Context, _ order) (any, error) {
				defer close(returned)
				kept = ctx
				time.Sleep(work)
				return nil, nil
			}).Run(t.Context(), exec.Call{Action: "charge", Run: "r", Timeout: time.Minute})
			if <-returned; !errors.Is(kept.Err(), want) || tasks.Info(kept).Run != "r" {
				t.Errorf("after %v of work: got %v and %+v, want %v", work, kept.Err(), tasks.Info(kept), want)
			}
		}
	})
}

func TestWhatOpensTheBreaker(t *testing.T) {
	down := errors.New("down")
	for name, c := range map[string]struct {
		err                      error
		condition, cancel, opens bool
	}{
		"error":     {err: down, opens: true},
		"permanent": {err: tasks.Permanent(down)},
		"postponed": {err: tasks.Postpone(0)},
		"condition": {err: down, condition: true},
		"cancelled": {err: down, cancel: true},
	} {
		e := executor(t, func(ctx context.Context, _ order) (any, error) {
			if c.cancel {
				ctx.Value(cancelKey{}).(context.CancelFunc)()
			}
			return nil, c.err
		})
		var last exec.Outcome
		for range 30 {
			ctx, cancel := context.WithCancel(t.Context())
			last = e.Run(context.WithValue(ctx, cancelKey{}, cancel), exec.Call{Action: "charge", Condition: c.condition})
			cancel()
		}
		if strings.Contains(last.Reason, `"charge" is open`) != c.opens || (last.Postpone > 0) == (last.Failure != nil) {
			t.Errorf("%s: got %+v", name, last)
		}
		if got := e.Run(t.Context(), exec.Call{Action: "echo", Breaker: "charge"}); (got.Postpone > 0) != c.opens {
			t.Errorf("%s: a call that names the same breaker got %+v", name, got)
		}
	}
}

func TestAnImpatientCallFailsAtAnOpenBreaker(t *testing.T) {
	down := returning(nil, errors.New("down"))
	e, err := exec.New(charge.Handle(down), tasks.Define[order, any](flow.NotifyAction).Handle(down))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []exec.Call{{Action: "charge", Optional: true}, {Action: flow.NotifyAction}} {
		var last exec.Outcome
		for range 30 {
			last = e.Run(t.Context(), c)
		}
		if last.Failure == nil || !strings.Contains(last.Failure.Message, "is open") || (last.RetryAfter == 0) != c.Optional {
			t.Errorf("%s: got %+v", c.Action, last)
		}
	}
}

type cancelKey struct{}

func TestNothingRunsAfterTheContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := executor(t, returning(1, nil)).Run(ctx, exec.Call{Action: "charge"}); got.Postpone <= 0 {
		t.Fatalf("got %+v", got)
	}
}

func TestSpan(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)))
	defer otel.SetTracerProvider(noop.NewTracerProvider())
	ctx, parent := otel.Tracer("test").Start(t.Context(), "parent")
	executor(t, returning(nil, errors.New("down"))).Run(ctx, exec.Call{Run: "r", Action: "charge"})

	span := recorder.Ended()[0]
	attributes := attribute.NewSet(span.Attributes()...)
	run, _ := attributes.Value("stride.run.id")
	if span.Parent().SpanID() != parent.SpanContext().SpanID() || span.Status().Code != codes.Error || run.AsString() != "r" {
		t.Fatalf("got parent %v, status %v, attributes %v", span.Parent().SpanID(), span.Status(), span.Attributes())
	}
}

func BenchmarkRun(b *testing.B) {
	e := executor(b, func(_ context.Context, in order) (any, error) { return in.Amount, nil })
	for _, action := range []string{"echo", "charge"} {
		b.Run(action, func(b *testing.B) {
			b.ReportAllocs()
			ctx, call := b.Context(), exec.Call{Action: action, Input: json.RawMessage(`{"amount":4200}`)}
			for b.Loop() {
				if e.Run(ctx, call).Result == nil {
					b.Fatal("no result")
				}
			}
		})
	}
}
