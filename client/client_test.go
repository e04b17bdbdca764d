package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func askFlow(name, required, output string) string {
	return fmt.Sprintf(`
name: %s
input: {required: [%s], properties: {n: {type: number}, m: {default: 1}, x: {}}}
start: ask
nodes:
  ask: {type: approval, assignees: ["user:ann", "group:g"], next: done}
  done: {type: end, output: %s}`, name, required, output)
}

var ann = flow.Decision{Actor: flow.Actor{Name: "ann"}}

func TestARunKeepsItsVersionAndNewRunsGetTheCurrentOne(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	other := stridetest.Must(client.Connect(t.Context(), f.Redis.URL()))(t)
	defer other.Close()
	var runs []string
	for i, want := range []struct {
		output  string
		version int
	}{{"one", 1}, {"two", 2}, {"one # again", 1}} {
		published := stridetest.Must(other.Publish(t.Context(), stridetest.Must(flow.Parse([]byte(askFlow("w", "", want.output+"\n   "))))(t)))(t)
		runs = append(runs, f.Begin("w", nil))
		if run := f.Require(runs[i], flow.Waiting); published.Version != want.version || run.Version != want.version {
			t.Errorf("publish %d gave version %d, and a run of version %d", i, published.Version, run.Version)
		}
	}
	for i, want := range []string{`"one"`, `"two"`, `"one"`} {
		if err := f.Approve(t.Context(), f.Require(runs[i], flow.Waiting).WaitingOn[0].ID, ann); err != nil {
			t.Fatal(err)
		}
		if run := stridetest.Must(f.Result(f.Context(), runs[i]))(t); string(run.Output) != want {
			t.Errorf("run %d gave %s", i, run.Output)
		}
	}
}

func TestAStartIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	f.Define(askFlow("other", "", "1"))
	f.Define(askFlow("w", "n", "1"))
	start := func(workflow, input string) (client.Started, error) {
		return f.Start(t.Context(), workflow, json.RawMessage(input), client.WithID("order/7 é"))
	}
	if _, err := start("w", `{}`); !errors.Is(err, flow.ErrInvalid) {
		t.Fatalf("got %v", err)
	}
	if !stridetest.Must(start("w", `{"n": 5}`))(t).Created {
		t.Fatal("the refused start had created the run")
	}
	f.Define(askFlow("w", "x", "2"))
	for _, input := range []string{`{"n": 5}`, `{"m": 1, "n": 5.00}`} {
		if again := stridetest.Must(start("w", input))(t); again.Created || again.Version != 1 {
			t.Errorf("%s gave %+v", input, again)
		}
	}
	for workflow, input := range map[string]string{"w": `{"n": 6, "x": 1}`, "other": `{"n": 5}`} {
		if _, err := start(workflow, input); !errors.Is(err, flow.ErrConflict) {
			t.Errorf("%s %s gave %v", workflow, input, err)
		}
	}
	for _, id := range []string{"..", "a~1", "a\nb", "\xff", strings.Repeat("x", 201)} {
		if _, err := f.Start(t.Context(), "other", nil, client.WithID(id)); !errors.Is(err, flow.ErrInvalid) {
			t.Errorf("id %q gave %v", id, err)
		}
	}
}

func TestAWaitThatRunsOutGivesTheRunAsItStands(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	started := stridetest.Must(f.Start(t.Context(), f.Define(askFlow("w", "", "1")), nil, client.WithWait(time.Millisecond)))(t)
	if started.Status != flow.Running || !started.Created {
		t.Errorf("got %+v", started)
	}
}

func collect[T any](t *testing.T, list func(client.Paging) (flow.Page[T], error), id func(T) string) (ids []string) {
	for paging := (client.Paging{Limit: 2}); ; {
		page := stridetest.Must(list(paging))(t)
		for _, item := range page.Items {
			ids = append(ids, id(item))
		}
		if paging.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func TestListsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	f := stridetest.Running(t)
	f.Define(askFlow("a", "", "1"))
	f.Define(askFlow("b", "", "1"))
	f.Define(askFlow("c", "", "1"))
	for i, starter := range []string{"sam", "sam", "ann", "sam", "sam"} {
		stridetest.Must(f.Start(t.Context(), "ab"[i%2:][:1], nil, client.WithID(fmt.Sprint(i)), client.WithStarter(starter), client.WithWait(time.Minute)))(t)
	}
	stridetest.Must(f.Cancel(t.Context(), "3", client.Cancellation{}))(t)

	for filter, want := range map[client.RunFilter]string{
		{}: "43210", {Workflow: "a"}: "420", {Status: flow.Waiting}: "4210", {Workflow: "b", Status: flow.Cancelled}: "3", {Workflow: "c"}: "",
	} {
		got := collect(t, func(paging client.Paging) (flow.Page[flow.RunSummary], error) {
			filter.Paging = paging
			return f.Runs(t.Context(), filter)
		}, func(run flow.RunSummary) string { return run.ID })
		if strings.Join(got, "") != want {
			t.Errorf("%+v gave %v", filter, got)
		}
	}
	for want, filter := range map[string]client.ApprovalFilter{
		"4210": {}, "410": {Actor: flow.Actor{Name: "ann", Groups: []string{"g"}}}, "2": {Actor: flow.Actor{Name: "sam", Groups: []string{"g"}}},
		"1": {Run: "1"}, "": {Actor: flow.Actor{Name: "eve"}},
	} {
		got := collect(t, func(paging client.Paging) (flow.Page[flow.ApprovalTask], error) {
			filter.Paging = paging
			return f.Approvals(t.Context(), filter)
		}, func(a flow.ApprovalTask) string { return a.Run })
		if strings.Join(got, "") != want {
			t.Errorf("%+v gave %v", filter, got)
		}
	}
	workflows := collect(t, func(paging client.Paging) (flow.Page[client.Published], error) {
		return f.Workflows(t.Context(), paging)
	},
		func(w client.Published) string { return w.Name })
	seqs := collect(t, func(paging client.Paging) (flow.Page[flow.Event], error) { return f.Events(t.Context(), "0", paging) },
		func(e flow.Event) string { return fmt.Sprint(e.Seq) })
	if !slices.Equal(workflows, []string{"a", "b", "c"}) || strings.Join(seqs, "") != "123456" {
		t.Errorf("workflows %v, events %v", workflows, seqs)
	}
}
