// Command dbos measures DBOS Transact on PostgreSQL, started directly or
// through a queue.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/stride/stride/bench/bench"
)

var (
	addr   = flag.String("addr", "127.0.0.1:17432", "PostgreSQL address")
	pool   = flag.Int("pool", 64, "PostgreSQL connections")
	queued = flag.Bool("queue", false, "start runs through a DBOS queue")
	poll   = flag.Duration("poll", time.Millisecond, "queue polling interval")
)

const patience = time.Minute

type workflow = dbos.Workflow[bench.Value, bench.Value]

func bind(fn bench.Step, in bench.Value) dbos.Step[bench.Value] {
	return func(ctx context.Context) (bench.Value, error) { return fn(ctx, in) }
}

func purchase(ctx dbos.Context, v bench.Value) (out bench.Value, _ error) {
	defer returning(ctx, &out)
	if v.Amount > bench.ReviewAbove {
		return bench.NeedsReview(v), nil
	}
	return dbos.RunAsStep(ctx, bind(bench.AutoApprove, v))
}

func chain(ctx dbos.Context, v bench.Value) (out bench.Value, err error) {
	defer returning(ctx, &out)
	for i := 0; i < bench.ChainLength && err == nil; i++ {
		v, err = dbos.RunAsStep(ctx, bind(bench.AddOne, v))
	}
	return v, err
}

func fanout(ctx dbos.Context, v bench.Value) (sum bench.Value, err error) {
	defer returning(ctx, &sum)
	var branches [bench.FanoutWidth]<-chan dbos.StepOutcome[bench.Value]
	for i := range branches {
		if branches[i], err = dbos.Go(ctx, bind(bench.AddOne, bench.Branch(v, i))); err != nil {
			return sum, err
		}
	}
	for _, b := range branches {
		out := <-b
		if out.Err != nil {
			return sum, out.Err
		}
		sum.Amount += out.Result.Amount
	}
	return sum, nil
}

func approval(ctx dbos.Context, v bench.Value) (out bench.Value, _ error) {
	defer returning(ctx, &out)
	bench.Parked(runID(ctx))
	decision, err := dbos.Recv[bench.Value](ctx, bench.SignalName, patience)
	if err != nil {
		return v, err
	}
	v.Status = decision.Status
	return dbos.RunAsStep(ctx, bind(bench.Record, v))
}

// returning tells the driver that a workflow function is about to return. A
// queued run's handle can only poll, so the driver holds off until then.
func returning(ctx dbos.Context, out *bench.Value) { bench.Finished(runID(ctx), *out) }

func runID(ctx dbos.Context) string {
	id, err := dbos.GetWorkflowID(ctx)
	bench.Check(err)
	return id
}

func main() {
	flag.Parse()
	app, err := dbos.NewContext(context.Background(), dbos.Config{
		AppName:     "peers",
		DatabaseURL: fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable&pool_max_conns=%d", *addr, *pool),
		Logger:      slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	bench.Check(err)
	workflows := map[string]workflow{
		bench.Purchase: purchase, bench.Chain: chain, bench.Fanout: fanout, bench.Approval: approval,
	}
	for name, fn := range workflows {
		dbos.RegisterWorkflow(app, fn, dbos.WithWorkflowName(name))
	}
	var queue dbos.Queue
	if *queued { // no concurrency or rate limit: the cheapest dequeue
		queue, err = dbos.RegisterQueue(app, "runs", dbos.WithQueueBasePollingInterval(*poll))
		bench.Check(err)
	}
	bench.Check(dbos.Launch(app))

	bench.Measure(bench.Peer{
		InFlight: map[string]int{bench.Purchase: 128, bench.Chain: 64, bench.Fanout: 4, bench.Approval: 192},
		Start: func(ctx context.Context, workload, id string, in bench.Value) (bench.Wait, error) {
			opts := []dbos.WorkflowOption{dbos.WithWorkflowID(id)}
			if *queued {
				opts = append(opts, dbos.WithQueue(queue))
			}
			handle, err := dbos.RunWorkflow(app, workflows[workload], in, opts...)
			return func() (bench.Value, error) {
				if _, err := bench.AwaitFinished(ctx, id); err != nil {
					return bench.Value{}, err
				}
				// The output that counts is the committed one.
				return handle.GetResult(dbos.WithHandlePollingInterval(time.Millisecond), dbos.WithHandleTimeout(patience))
			}, err
		},
		Signal: func(_ context.Context, id string, payload bench.Value) error {
			return dbos.Send(app, id, payload, bench.SignalName)
		},
	})
}
