// Command goworkflows measures go-workflows on its Redis backend.
package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"github.com/cschleiden/go-workflows/backend"
	"github.com/cschleiden/go-workflows/backend/history"
	redisbackend "github.com/cschleiden/go-workflows/backend/redis"
	"github.com/cschleiden/go-workflows/client"
	"github.com/cschleiden/go-workflows/core"
	"github.com/cschleiden/go-workflows/registry"
	"github.com/cschleiden/go-workflows/worker"
	"github.com/cschleiden/go-workflows/workflow"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/bench/bench"
)

var (
	addr    = flag.String("addr", "127.0.0.1:17379", "Redis address")
	pollers = flag.Int("pollers", 8, "workflow pollers, and activity pollers")
	pool    = flag.Int("pool", 256, "Redis connections")
)

func step(ctx workflow.Context, fn bench.Step, in bench.Value) workflow.Future[bench.Value] {
	return workflow.ExecuteActivity[bench.Value](ctx, workflow.DefaultActivityOptions, fn, in)
}

func purchase(ctx workflow.Context, v bench.Value) (bench.Value, error) {
	if v.Amount > bench.ReviewAbove {
		return bench.NeedsReview(v), nil
	}
	return step(ctx, bench.AutoApprove, v).Get(ctx)
}

func chain(ctx workflow.Context, v bench.Value) (_ bench.Value, err error) {
	for i := 0; i < bench.ChainLength && err == nil; i++ {
		v, err = step(ctx, bench.AddOne, v).Get(ctx)
	}
	return v, err
}

func fanout(ctx workflow.Context, v bench.Value) (sum bench.Value, _ error) {
	var branches [bench.FanoutWidth]workflow.Future[bench.Value]
	for i := range branches {
		branches[i] = step(ctx, bench.AddOne, bench.Branch(v, i))
	}
	for _, b := range branches {
		out, err := b.Get(ctx)
		if err != nil {
			return sum, err
		}
		sum.Amount += out.Amount
	}
	return sum, nil
}

func approval(ctx workflow.Context, v bench.Value) (bench.Value, error) {
	bench.Parked(workflow.WorkflowInstance(ctx).InstanceID)
	decision, _ := workflow.NewSignalChannel[bench.Value](ctx, bench.SignalName).Receive(ctx)
	v.Status = decision.Status
	return step(ctx, bench.Record, v).Get(ctx)
}

// notifying reports a run's output once Redis has acknowledged its final
// commit. The library's own GetWorkflowResult polls with a growing backoff and
// then reads the whole history.
type notifying struct{ backend.Backend }

func (b notifying) CompleteWorkflowTask(ctx context.Context, task *backend.WorkflowTask, state core.WorkflowInstanceState,
	executed, activities, timers []*history.Event, sent []*history.WorkflowEvent) error {
	if err := b.Backend.CompleteWorkflowTask(ctx, task, state, executed, activities, timers, sent); err != nil {
		return err
	}
	for _, e := range executed {
		if end, ok := e.Attributes.(*history.ExecutionCompletedAttributes); ok {
			if end.Error != nil {
				bench.Check(fmt.Errorf("workflow failed: %w", end.Error))
			}
			var out bench.Value
			bench.Check(b.Options().Converter.From(end.Result, &out))
			bench.Finished(task.WorkflowInstance.InstanceID, out)
		}
	}
	return nil
}

func main() {
	flag.Parse()
	rdb := redis.NewClient(&redis.Options{Addr: *addr, PoolSize: *pool, ReadTimeout: 30 * time.Second})
	store, err := redisbackend.NewRedisBackend(rdb)
	bench.Check(err)

	opts := worker.DefaultOptions // no limit on parallel tasks
	opts.WorkflowPollers, opts.ActivityPollers = *pollers, *pollers
	opts.WorkflowPollingInterval, opts.ActivityPollingInterval = 0, 0 // reads block
	opts.WorkflowExecutorCacheSize = 4096                             // never replay
	w := worker.New(notifying{store}, &opts)
	for name, fn := range map[string]any{
		bench.Purchase: purchase, bench.Chain: chain, bench.Fanout: fanout, bench.Approval: approval,
	} {
		bench.Check(w.RegisterWorkflow(fn, registry.WithName(name)))
	}
	for _, fn := range []bench.Step{bench.AutoApprove, bench.AddOne, bench.Record} {
		bench.Check(w.RegisterActivity(fn))
	}
	bench.Check(w.Start(context.Background()))

	c := client.New(store)
	bench.Measure(bench.Peer{
		InFlight: map[string]int{bench.Purchase: 64, bench.Chain: 32, bench.Fanout: 8, bench.Approval: 128},
		Start: func(ctx context.Context, workload, id string, in bench.Value) (bench.Wait, error) {
			_, err := c.CreateWorkflowInstance(ctx, client.WorkflowInstanceOptions{InstanceID: id}, workload, in)
			return func() (bench.Value, error) { return bench.AwaitFinished(ctx, id) }, err
		},
		Signal: func(ctx context.Context, id string, payload bench.Value) error {
			return c.SignalWorkflow(ctx, id, bench.SignalName, payload)
		},
	})
}
