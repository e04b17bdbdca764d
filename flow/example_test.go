package flow_test

import (
	"fmt"
	"log"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/tasks"
)

func ExampleNew() {
	workflow, err := flow.New("reminder").
		Node("wait", flow.Timer{After: 2 * time.Hour, Next: flow.To("done")}).
		Node("done", flow.End{Output: "${note}"}).
		Build()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", workflow.Definition())
	// Output:
	// {"name":"reminder","start":"wait","nodes":{"wait":{"after":"2h","next":"done","type":"timer"},"done":{"output":"${note}","type":"end"}}}
}

// A worker hosts "fraud.risky" as an action that returns a bool.
func ExampleIfFunc() {
	workflow := flow.New("screening").
		Node("screen", flow.IfFunc("fraud.risky", flow.Values{"card": "${card}"}, "review", "done")).
		Node("review", flow.Approval{Assignees: []string{"group:fraud"}, Next: flow.To("done")}).
		Node("done", flow.End{}).
		MustBuild()
	fmt.Println(workflow.Name())
	// Output: screening
}

func ExampleParse() {
	_, err := flow.Parse([]byte(`name: order
start: ship
nodes:
  ship: {type: action, action: ship, next: chrage}
  charge: {type: action, action: charge, timeout: 30}
`))
	fmt.Println(err)
	// Output:
	// 4:44: node "ship": next: no node "chrage" (did you mean "charge"?)
	// 5:51: node "charge": timeout: duration 30 needs a unit, such as 30s or 30h
}

func ExampleCall() {
	type Order struct {
		Cents int `json:"cents"`
	}
	type Payment struct {
		ID string `json:"id"`
	}
	pay := tasks.Define[Order, Payment]("pay")

	_, err := flow.New("purchase").
		Node("pay", flow.Call(pay, flow.Action{
			With: flow.Values{"cnets": "${amount}"},
			Set:  flow.Values{"payment_id": "${result.ID}"},
		})).
		Build()
	fmt.Println(err)
	// Output:
	// node "pay": with: "cnets" is no field of flow_test.Order (did you mean "cents"?)
	// node "pay": set.payment_id: result.ID is no field of flow_test.Payment (did you mean "id"?)
}

func ExampleSchemaOf() {
	type Order struct {
		Cents int    `json:"cents"`
		Note  string `json:"note,omitempty"`
	}
	fmt.Println(flow.SchemaOf[Order]())
	// Output:
	// {"type":"object","required":["cents"],"properties":{"cents":{"type":"integer"},"note":{"type":"string"}},"additionalProperties":false}
}
