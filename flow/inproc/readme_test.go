package inproc_test

import (
	"context"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

func Example_purchase() {
	pay := tasks.Define[int, string]("pay")
	purchase := flow.New("purchase").
		Start(flow.If("amount > 5000", "manager", "pay")).
		Node("manager", flow.Approval{Assignees: []string{"group:managers"}, Next: flow.To("pay")}).
		Node("pay", flow.Call(pay, flow.Action{With: "${amount}", Set: flow.Values{"payment_id": "${result}"}})).
		MustBuild()

	payer := pay.Handle(func(_ context.Context, amount int) (string, error) { return fmt.Sprint("paid-", amount), nil })
	workflow := must(inproc.Bind(purchase, inproc.Config{Actions: []tasks.Handler{payer}}))
	for _, amount := range []int{120, 9000} {
		state := must(inproc.Default.Run(context.Background(), workflow, flow.Values{"amount": amount})).State()
		fmt.Printf("%s [%s]\n", state.Status, state.Vars["payment_id"])
	}
	// Output:
	// completed ["paid-120"]
	// waiting []
}
