// Service is the purchase workflow in Go alone: the builder, a typed action, a
// function as a condition, and a scheduler, a worker and a client in one
// process. It needs a Redis, at STRIDE_REDIS_URL or else 127.0.0.1:6379.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"math/big"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// order keeps its amount as written, which a float64 would not.
type order struct {
	Amount json.Number `json:"amount"`
}

var (
	needsManager = tasks.DefineCondition[order]("purchase.needs_manager")
	pay          = tasks.Define[order, purchase.Payment]("purchase.pay")
)

var theOrder = flow.Values{"amount": "${amount}"}

var workflow = flow.New("purchase_in_go").
	Input(flow.SchemaOf[order]()).
	Node("check_amount", flow.IfFunc(needsManager.Name(), theOrder, "manager", "pay")).
	Node("manager", flow.Approval{
		Title:     "Purchase of ${amount}",
		Assignees: []string{"group:managers"},
		Next:      flow.To("pay"),
	}).
	Node("pay", flow.Call(pay, flow.Action{
		With: theOrder,
		Set:  flow.Values{"payment_id": "${result.id}"},
	})).
	MustBuild()

func actions(finance *purchase.Finance) []tasks.Handler {
	return []tasks.Handler{
		needsManager.Handle(func(_ context.Context, o order) (bool, error) {
			amount, ok := new(big.Rat).SetString(o.Amount.String())
			if !ok {
				return false, tasks.Permanent(fmt.Errorf("%q is not an amount", o.Amount))
			}
			return amount.Cmp(big.NewRat(5000, 1)) > 0, nil
		}),
		pay.Handle(func(ctx context.Context, o order) (purchase.Payment, error) {
			return finance.Pay(tasks.IdempotencyKey(ctx), o.Amount)
		}),
	}
}

func main() {
	if err := run(context.Background(), os.Getenv("STRIDE_REDIS_URL"), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, redisURL string, out io.Writer) error {
	stride, err := client.Connect(ctx, redisURL)
	if err != nil {
		return err
	}
	defer stride.Close()
	if _, err := stride.Publish(ctx, workflow); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return scheduler.Run(ctx, scheduler.Config{RedisURL: redisURL}) })
	parts.Go(func() error {
		return worker.Run(ctx, worker.Config{RedisURL: redisURL, Actions: actions(new(purchase.Finance))})
	})
	parts.Go(func() error {
		defer stop()
		for _, amount := range []json.Number{"120.50", "9000"} {
			if err := buy(ctx, stride, order{amount}, out); err != nil {
				return err
			}
		}
		return nil
	})
	return parts.Wait()
}

// buy starts a purchase, and plays the manager if it needs one.
func buy(ctx context.Context, stride *client.Client, o order, out io.Writer) error {
	started, err := stride.Start(ctx, workflow.Name(), o, client.WithStarter("bob"))
	if err != nil {
		return err
	}
	run, err := stride.Wait(ctx, started.ID)
	if err != nil {
		return err
	}
	if run.Status == flow.Waiting {
		fmt.Fprintf(out, "%s: waiting for a manager\n", o.Amount)
		alice := flow.Actor{Name: "alice", Groups: []string{"managers"}}
		if err := stride.Approve(ctx, run.WaitingOn[0].ID, flow.Decision{Actor: alice}); err != nil {
			return err
		}
		if run, err = stride.Wait(ctx, run.ID); err != nil {
			return err
		}
	}
	if run.Status != flow.Completed {
		return fmt.Errorf("run %s is %s: %v", run.ID, run.Status, run.Incidents)
	}
	fmt.Fprintf(out, "%s: paid as %s\n", o.Amount, run.Vars["payment_id"])
	return nil
}
