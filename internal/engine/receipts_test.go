package engine_test

import (
	"context"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestACommandIsKnownAfterAnyNumberOfOthers(t *testing.T) {
	t.Parallel()
	chatter := tasks.Define[struct{}, int]("chatter").Handle(func(ctx context.Context, _ struct{}) (int, error) {
		for tasks.Emit(ctx, "word") == nil {
		}
		return 0, ctx.Err()
	})
	const source = `{name: w, start: a, nodes: {a: {type: action, action: chatter, timeout: 5m, next: tip}, tip: {type: signal}}}`
	f := stridetest.New(t)
	ctx, e := f.Context(), open(t, f)
	id := f.Begin(f.Define(source), nil)
	state, _, err := e.Store.Runs.Load(ctx, store.Loading{Run: id})
	check(t, err)
	plan := stridetest.Must(step.Step(graph.Of(stridetest.Must(flow.Parse([]byte(source)))(t)), state, step.Signal{Name: "tip"}, e.Store.Now(ctx)))(t)
	commit := store.Commit{State: state, Plan: &plan, Token: e.Store.Token()}
	check(t, e.Commit(ctx, commit))
	for range 100 {
		check(t, e.Command(ctx, id, step.Signal{Name: "tip"}))
	}
	fields := func() int64 { return e.Store.Pool.HLen(ctx, f.PrefixOf(id)+"run:"+id).Val() }
	before := fields()
	f.AddWorker(worker.Config{Actions: []tasks.Handler{chatter}})
	redistest.Eventually(t, "several batches of outputs are in", func() bool { return stridetest.Must(f.Run(ctx, id))(t).Seq > 5000 })
	if err := e.Commit(ctx, commit); err != nil {
		t.Errorf("the repeat gave %v, and its sender would apply the signal again", err)
	}
	if grown := fields() - before; grown > 2 {
		t.Errorf("outputs left %d fields in the run", grown)
	}
	stridetest.Must(f.Cancel(ctx, id, client.Cancellation{}))(t)
}
