package tasks_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

// A declined card is not tried again: the run takes on_error at once.
func Example() {
	type payment struct {
		Card string `json:"card"`
	}
	charge := tasks.Define[payment, string]("billing.charge")
	handler := charge.Handle(func(ctx context.Context, p payment) (string, error) {
		fmt.Println("attempt", tasks.Info(ctx).Attempt, "on", p.Card)
		return "", tasks.Permanent(errors.New("declined"))
	})

	checkout := flow.New("checkout").
		Node("charge", flow.Action{
			Action: charge.Name(), With: payment{Card: "${card}"},
			OnError: flow.Route{{To: "refused", Set: flow.Values{"why": "${error.message}"}}},
		}).
		Node("refused", flow.End{Status: flow.Rejected, Message: "the card was ${why}"}).
		MustBuild()

	workflow, err := inproc.Bind(checkout, inproc.Config{Actions: []tasks.Handler{handler}})
	if err != nil {
		log.Fatal(err)
	}
	run, err := inproc.Default.Run(context.Background(), workflow, payment{Card: "visa"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.State().Message)
	// Output:
	// attempt 1 on visa
	// the card was declined
}
