package inproc_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

const automaticPurchase = `
name: purchase
input: {type: object, required: [amount], properties: {amount: {type: number}}}
start: check_amount
nodes:
  check_amount:
    type: condition
    next: [{when: amount > 5000, to: manager}, {to: auto_approve}]
  manager: {type: approval, assignees: ["group:managers"], set: {paid: "${amount}"}, next: done}
  auto_approve: {type: action, action: %s, with: {amount: "${amount}"}, set: {paid: "${result.amount}"}, next: done}
  done: {type: end, output: "${paid}"}
`

type order struct {
	Amount int `json:"amount"`
}

var approve = tasks.Define[order, order]("approve").Handle(func(_ context.Context, o order) (order, error) { return o, nil })

// complete runs a workflow to its end, and checks the output.
func complete(ctx context.Context, w *inproc.Workflow, input any, want string) error {
	run, err := inproc.Concurrent.Run(ctx, w, input)
	if err != nil {
		return err
	}
	if state := run.State(); string(state.Output) != want {
		return fmt.Errorf("the run is %s, with output %s and incidents %v", state.Status, state.Output, state.Incidents)
	}
	return nil
}

func BenchmarkPurchase(b *testing.B) {
	for _, action := range []string{"echo", "approve"} {
		w := bind(b, inproc.Config{Actions: []tasks.Handler{approve}}, fmt.Sprintf(automaticPurchase, action))
		b.Run(action+"/serial", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := complete(b.Context(), w, order{4200}, "4200"); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
		})
		b.Run(action+"/parallel", func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := complete(b.Context(), w, order{4200}, "4200"); err != nil {
						b.Error(err)
						return
					}
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
		})
	}
}

const eachItem = `
name: each
start: split
nodes:
  split: {type: parallel, each: "${lists.range(n)}", as: i, branch: work, merge: join}
  work: {type: action, action: approve, with: {amount: "${i}"}, set: {part: "${result.amount}"}}
  join: {type: merge, collect: {parts: "${part}"}, next: done}
  done: {type: end, output: "${parts[n - 1] + 1}"}
`

const loop = `
name: loop
start: [{to: work, set: {i: 0}}]
nodes:
  work:
    type: action
    action: approve
    with: {amount: "${i + 1}"}
    set: {i: "${result.amount}"}
    next: [{when: i < n, to: work}, {to: done}]
  done: {type: end, output: "${i}"}
`

func BenchmarkEach(b *testing.B) { benchmarkSizes(b, eachItem, 1_000, 10_000) }
func BenchmarkLoop(b *testing.B) { benchmarkSizes(b, loop, 2_000, 20_000) }

func benchmarkSizes(b *testing.B, definition string, sizes ...int) {
	w := bind(b, inproc.Config{Actions: []tasks.Handler{approve}}, definition)
	for _, untouched := range []int{0, 1 << 20} {
		for _, n := range sizes {
			b.Run(fmt.Sprintf("untouched=%dMiB/n=%d", untouched>>20, n), func(b *testing.B) {
				b.ReportAllocs()
				input := map[string]any{"n": n, "untouched": strings.Repeat("x", untouched)}
				for b.Loop() {
					if err := complete(b.Context(), w, input, fmt.Sprint(n)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
