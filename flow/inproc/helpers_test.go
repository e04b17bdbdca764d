package inproc_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var modes = []inproc.Mode{inproc.OffThread, inproc.Lockstep, inproc.Concurrent}

var ann = flow.Decision{Actor: flow.Actor{Name: "ann", Groups: []string{"managers"}}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

// bind binds the first definition, with the others as its children.
func bind(tb testing.TB, cfg inproc.Config, definitions ...string) *inproc.Workflow {
	tb.Helper()
	for _, definition := range definitions {
		cfg.Children = append(cfg.Children, must(flow.Parse([]byte(definition))))
	}
	w, err := inproc.Bind(cfg.Children[0], cfg)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func with(handlers ...tasks.Handler) inproc.Config { return inproc.Config{Actions: handlers} }

// action takes and returns a number.
func action(name string, fn func(ctx context.Context, n int) (int, error)) tasks.Handler {
	return tasks.Define[struct{ N int }, int](name).Handle(func(ctx context.Context, in struct{ N int }) (int, error) { return fn(ctx, in.N) })
}

func requireStatus(t *testing.T, run *inproc.Run, want flow.Status) {
	t.Helper()
	if got := run.State(); got.Status != want {
		t.Fatalf("the run is %s, want %s\n%s", got.Status, want, outline(run.Events()))
	}
}

func requireError(t *testing.T, err, want error, text string) {
	t.Helper()
	if !errors.Is(err, want) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, want, text)
	}
}

func ofType(events []flow.Event, want flow.EventType) []flow.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e flow.Event) bool { return e.Type != want })
}

// outline leaves out times and IDs.
func outline(events []flow.Event) string {
	var out strings.Builder
	for _, e := range events {
		fmt.Fprintf(&out, "%d %s %s [%d] %d %s %s\n", e.Superstep, e.Type, e.Node, e.Branch, e.Attempt, e.Value, e.Set)
	}
	return out.String()
}
