// Command temporal measures the Temporal Go SDK against a dev server.
package main

import (
	"context"
	"flag"
	"log/slog"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/stride/stride/bench/bench"
)

var (
	addr    = flag.String("addr", "127.0.0.1:17233", "Temporal frontend address")
	pollers = flag.Int("pollers", 8, "workflow pollers, and activity pollers")
	eager   = flag.Bool("eager", true, "use eager workflow start and eager activities")
	local   = flag.Bool("local", false, "run steps as local activities, which skip the task queue")
)

const taskQueue = "peers"

func step(ctx workflow.Context, fn bench.Step, in bench.Value) workflow.Future {
	if *local {
		ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
		return workflow.ExecuteLocalActivity(ctx, fn, in)
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	return workflow.ExecuteActivity(ctx, fn, in)
}

func get(ctx workflow.Context, f workflow.Future) (out bench.Value, err error) {
	err = f.Get(ctx, &out)
	return out, err
}

func purchase(ctx workflow.Context, v bench.Value) (bench.Value, error) {
	if v.Amount > bench.ReviewAbove {
		return bench.NeedsReview(v), nil
	}
	return get(ctx, step(ctx, bench.AutoApprove, v))
}

func chain(ctx workflow.Context, v bench.Value) (_ bench.Value, err error) {
	for i := 0; i < bench.ChainLength && err == nil; i++ {
		v, err = get(ctx, step(ctx, bench.AddOne, v))
	}
	return v, err
}

func fanout(ctx workflow.Context, v bench.Value) (sum bench.Value, _ error) {
	var branches [bench.FanoutWidth]workflow.Future
	for i := range branches {
		branches[i] = step(ctx, bench.AddOne, bench.Branch(v, i))
	}
	for _, b := range branches {
		out, err := get(ctx, b)
		if err != nil {
			return sum, err
		}
		sum.Amount += out.Amount
	}
	return sum, nil
}

func approval(ctx workflow.Context, v bench.Value) (bench.Value, error) {
	bench.Parked(workflow.GetInfo(ctx).WorkflowExecution.ID)
	var decision bench.Value
	workflow.GetSignalChannel(ctx, bench.SignalName).Receive(ctx, &decision)
	v.Status = decision.Status
	return get(ctx, step(ctx, bench.Record, v))
}

func main() {
	flag.Parse()
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	c, err := client.Dial(client.Options{HostPort: *addr, Logger: log.NewStructuredLogger(logger), WorkerHeartbeatInterval: -1})
	bench.Check(err)

	w := worker.New(c, taskQueue, worker.Options{
		MaxConcurrentWorkflowTaskPollers:            *pollers,
		MaxConcurrentActivityTaskPollers:            *pollers,
		DisableEagerActivities:                      !*eager,
		MaxEagerActivityReservationsPerWorkflowTask: new(bench.FanoutWidth),
	})
	for name, fn := range map[string]any{
		bench.Purchase: purchase, bench.Chain: chain, bench.Fanout: fanout, bench.Approval: approval,
	} {
		w.RegisterWorkflowWithOptions(fn, workflow.RegisterOptions{Name: name})
	}
	for _, fn := range []bench.Step{bench.AutoApprove, bench.AddOne, bench.Record} {
		w.RegisterActivity(fn)
	}
	bench.Check(w.Start())

	bench.Measure(bench.Peer{
		InFlight: map[string]int{bench.Purchase: 16, bench.Chain: 8, bench.Fanout: 2, bench.Approval: 16},
		Start: func(ctx context.Context, workload, id string, in bench.Value) (bench.Wait, error) {
			opts := client.StartWorkflowOptions{ID: id, TaskQueue: taskQueue, EnableEagerStart: *eager}
			run, err := c.ExecuteWorkflow(ctx, opts, workload, in)
			return func() (out bench.Value, err error) {
				err = run.Get(ctx, &out) // a long poll
				return out, err
			}, err
		},
		Signal: func(ctx context.Context, id string, payload bench.Value) error {
			return c.SignalWorkflow(ctx, id, "", bench.SignalName, payload)
		},
	})
}
