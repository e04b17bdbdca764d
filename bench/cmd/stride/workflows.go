package main

import (
	"fmt"

	"github.com/stride/stride/bench/bench"
	"github.com/stride/stride/flow"
)

const inputSchema = `{"type": "object", "required": ["amount"], "properties": {"amount": {"type": "number"}}}`

var (
	amount      = flow.Values{"amount": "${amount}"}
	takesAmount = flow.Values{"amount": "${result.amount}"}
	takesStatus = flow.Values{"status": "${result.status}"}
)

// purchase has its condition on an edge, as the peers have it in workflow code.
func purchase() *flow.Builder {
	return flow.New(bench.Purchase).Input(inputSchema).
		Start(flow.If(fmt.Sprint("amount > ", bench.ReviewAbove), "review", "auto_approve")).
		Node("review", flow.Condition{Set: flow.Values{"status": "needs_review"}, Next: flow.To("reviewed")}).
		Node("reviewed", flow.End{}).
		Node("auto_approve", flow.Action{Action: "auto_approve", With: amount, Set: takesStatus})
}

func purchaseNodes() *flow.Builder {
	return flow.New(bench.PurchaseNodes).Input(inputSchema).
		Node("check", flow.Condition{Next: flow.If(fmt.Sprint("amount > ", bench.ReviewAbove), "review", "auto_approve")}).
		Node("review", flow.Condition{Set: flow.Values{"status": "needs_review"}, Next: flow.To("done")}).
		Node("auto_approve", flow.Action{Action: "auto_approve", With: amount, Set: takesStatus, Next: flow.To("done")}).
		Node("done", flow.End{})
}

func chain() *flow.Builder {
	b := flow.New(bench.Chain).Input(inputSchema)
	for i := 1; i <= bench.ChainLength; i++ {
		step := flow.Action{Action: "add_one", With: amount, Set: takesAmount}
		if i < bench.ChainLength {
			step.Next = flow.To(fmt.Sprint("add", i+1))
		}
		b.Node(fmt.Sprint("add", i), step)
	}
	return b
}

func fanout() *flow.Builder {
	return flow.New(bench.Fanout).Input(inputSchema).
		Node("split", flow.Parallel{Each: fmt.Sprintf("${lists.range(%d)}", bench.FanoutWidth), As: "i", Branch: "add", Merge: "total"}).
		Node("add", flow.Action{Action: "add_one", With: flow.Values{"amount": "${amount + i}"}, Set: flow.Values{"part": "${result.amount}"}}).
		Node("total", flow.Merge{Collect: flow.Values{"parts": "${part}"}, Set: flow.Values{"amount": "${sum(parts)}"}})
}

func approval() *flow.Builder {
	return flow.New(bench.Approval).Input(inputSchema).
		Node("manager", flow.Approval{
			Assignees: []string{"user:manager"}, Set: flow.Values{"status": "${result.data.status}"}, Next: flow.To("record"),
		}).
		Node("record", flow.Action{Action: "record", With: flow.Values{"amount": "${amount}", "status": "${status}"}, Set: takesStatus})
}
