package flowtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func parse(source string) *flow.Workflow {
	w, err := flow.Parse([]byte(source))
	if err != nil {
		panic(err)
	}
	return w
}

var purchase = parse(`
name: purchase
start: [{when: amount > 5000, to: manager}, {to: pay}]
nodes:
  manager: {type: approval, assignees: ["group:managers"], deadline: {after: 48h, to: director}, next: pay}
  director: {type: approval, assignees: ["user:dora"], next: pay}
  pay:
    type: action
    action: bank.pay
    with: {amount: "${amount}"}
    retry: {attempts: 12, backoff: 1h, max_backoff: 1d}
    set: {payment: "${result.id}"}
`)

type Order struct {
	Amount int `json:"amount"`
}

var paid = flowtest.Action("bank.pay").Returns(map[string]string{"id": "p1"})

func TestALateManagerIsPassedOver(t *testing.T) {
	run := flowtest.Start(t, purchase, Order{Amount: 9000},
		flowtest.Action("bank.pay").Returns(map[string]string{"id": "p1"}))
	run.RequireWaiting("manager")
	run.Advance(48 * time.Hour)
	run.Approve("director", flowtest.As("dora"))
	run.RequirePath("manager", "director", "pay")
	run.RequireVar("payment", "p1")
}

func TestADeadlineIsNotEarly(t *testing.T) {
	run := flowtest.Start(t, purchase, Order{Amount: 9000}, flowtest.Starter("sam"))
	run.Advance(48*time.Hour - time.Millisecond)
	run.Reject("manager", flowtest.As("ann", "managers"))
	run.RequireStatus(flow.Rejected)
	run.RequireOutput(json.RawMessage(`{"amount": 9000.00}`))
}

func TestBackOffsAreSkipped(t *testing.T) {
	run := flowtest.Start(t, purchase, Order{Amount: 1}, paid, flowtest.Node("pay").Fails(errors.New("down")))
	incident, calls := run.RequireIncident("pay"), run.Calls(flowtest.Action("bank.pay"))
	if len(calls) != 12 || calls[11].Attempt != 12 || calls[11].Key != calls[0].Key || string(calls[0].Input) != `{"amount":1}` {
		t.Fatalf("got %+v", calls)
	}
	if waited := incident.At.Sub(run.State().StartedAt); incident.Message != "down" || waited < 7*24*time.Hour {
		t.Fatalf("got %+v after %v", incident, waited)
	}
	run.RequirePath("pay")
	run.Retry(Order{Amount: 2})
	run.Skip(map[string]int{"id": 3})
	run.RequireOutput(map[string]int{"payment": 3, "amount": 2})
}

func TestARealHandlerThatPostponesWaitsForTheClock(t *testing.T) {
	open := false
	pay := tasks.Define[Order, map[string]int]("bank.pay").Handle(func(_ context.Context, o Order) (map[string]int, error) {
		if !open {
			return nil, tasks.Postpone(time.Hour)
		}
		return map[string]int{"id": o.Amount}, nil
	})
	run := flowtest.Start(t, purchase, Order{Amount: 7}, flowtest.Handlers(pay))
	run.Advance(150 * time.Minute)
	run.RequireWaiting("pay")
	open = true
	run.Advance(time.Hour)
	run.RequireVar("payment", 7)
	if calls := run.Calls(flowtest.Node("pay")); len(calls) != 4 {
		t.Fatalf("got %+v", calls)
	}
}

func TestChildrenSignalsAndTimers(t *testing.T) {
	order := parse(`
name: order
start: split
nodes:
  split: {type: parallel, branches: [buy, shipped], merge: join}
  buy: {type: workflow, workflow: purchase, with: {amount: 6000}}
  shipped: {type: signal, signal: shipped, set: {parcel: "${result}"}}
  join: {type: merge, next: holiday}
  holiday: {type: timer, until: "2031-05-02T00:00:00Z", next: rest}
  rest: {type: timer, after: 1h}`)
	options := []flowtest.Option{flowtest.Children(purchase), paid, flowtest.At(time.Date(2031, 5, 1, 0, 0, 0, 0, time.UTC))}
	run := flowtest.Start(t, order, nil, options...)
	run.RequireWaiting("shipped", "buy")
	run.Approve("manager", flowtest.As("ann", "managers"))
	run.Child("buy").RequirePath("manager", "pay")
	run.Signal("shipped", "box")
	run.Advance(24*time.Hour + 59*time.Minute)
	run.RequireWaiting("rest")
	run.Advance(time.Minute)
	run.RequireOutput(map[string]string{"parcel": "box"})

	run = flowtest.Start(t, order, nil, options...)
	run.Cancel()
	run.Child("buy").RequireStatus(flow.Cancelled)
}

// printing shows what a failing test would.
type printing struct {
	testing.TB
	out *strings.Builder
}

func (printing) Helper()                  {}
func (printing) Cleanup(func())           {}
func (printing) Context() context.Context { return context.Background() }
func (p printing) Fatal(args ...any) {
	fmt.Fprint(p.out, args...)
	runtime.Goexit()
}

func failureOf(test func(t testing.TB)) string {
	var out strings.Builder
	var done sync.WaitGroup
	done.Go(func() { test(printing{out: &out}) })
	done.Wait()
	return out.String()
}

// A failure shows the path that the run took, and where it stands.
func ExampleRun_RequireWaiting() {
	fmt.Println(failureOf(func(t testing.TB) {
		run := flowtest.Start(t, purchase, Order{Amount: 9000})
		run.Advance(72 * time.Hour)
		run.RequireWaiting("manager")
	}))
	// Output:
	// want the run to wait at manager
	// path:    manager -> director
	// status:  waiting
	// waiting: director (approval)
}

func TestEachCheckCanFail(t *testing.T) {
	for want, test := range map[string]func(*flowtest.Run){
		"want the path manager -> pay":        func(r *flowtest.Run) { r.RequirePath("manager", "pay") },
		"want the status completed":           func(r *flowtest.Run) { r.RequireStatus(flow.Completed) },
		"want an incident at pay":             func(r *flowtest.Run) { r.RequireIncident("pay") },
		`variable "amount" is 9000, want "x"`: func(r *flowtest.Run) { r.RequireVar("amount", "x") },
		"the output is not set, want null":    func(r *flowtest.Run) { r.RequireOutput(nil) },
		`"director" has no open approval`:     func(r *flowtest.Run) { r.Approve("director", flowtest.As("dora")) },
		`"eve" is not among`:                  func(r *flowtest.Run) { r.Approve("manager", flowtest.As("eve")) },
		`"manager" has started no child`:      func(r *flowtest.Run) { r.Child("manager") },
		"only forward":                        func(r *flowtest.Run) { r.Advance(-time.Hour) },
		`"bank.pay", which has no stand-in`:   func(r *flowtest.Run) { r.Approve("manager", flowtest.As("ann", "managers")) },
	} {
		got := failureOf(func(t testing.TB) { test(flowtest.Start(t, purchase, Order{Amount: 9000})) })
		if !strings.Contains(got, want) || !strings.Contains(got, "path:    manager") {
			t.Errorf("want %s, got %q", want, got)
		}
	}
	got := failureOf(func(t testing.TB) { flowtest.Start(t, purchase, Order{}, flowtest.Node("pya").Returns(1)) })
	if !strings.Contains(got, `node "pya" fits no node`) {
		t.Errorf("got %q", got)
	}
}
