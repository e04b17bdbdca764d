// Package randflow makes random workflows for property tests. They call only
// `echo` and Flaky, and always come to an end.
package randflow

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/tasks"
)

type flakyInput struct {
	Failures int             `json:"failures"`
	V        json.RawMessage `json:"v,omitempty"`
}

// Flaky is the action "flaky". It returns its input, but fails as long as the
// attempt is at most the input's "failures".
func Flaky() tasks.Handler {
	return tasks.Define[flakyInput, flakyInput]("flaky").Handle(func(ctx context.Context, in flakyInput) (flakyInput, error) {
		if attempt := tasks.Info(ctx).Attempt; attempt <= in.Failures {
			return in, fmt.Errorf("attempt %d failed", attempt)
		}
		return in, nil
	})
}

// Approver is the one person whom approvals name.
const Approver = "ann"

// Options says what a workflow may hold.
type Options struct {
	// Races allows what makes the result depend on timing: merges that stop
	// waiting, and branches that leave their block.
	Races bool
	// Faults allows expressions that raise incidents.
	Faults bool
}

// New returns the workflow of a seed. Its input is {"n": a whole number}.
func New(seed uint64, options Options) *flow.Workflow {
	g := &generator{Options: options, rand: rand.New(rand.NewPCG(seed, 0)), b: flow.New(fmt.Sprint("random", seed))}
	var last flow.Route
	if g.rand.IntN(2) == 0 {
		last = g.add(flow.End{Output: "${n}"})
	}
	return g.b.Start(g.sequence("n", 3, last)).MustBuild()
}

type generator struct {
	Options
	rand  *rand.Rand
	b     *flow.Builder
	names int
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("x", g.names)
}

func (g *generator) add(node flow.Node) flow.Route {
	name := g.name()
	g.b.Node(name, node)
	return flow.To(name)
}

// sequence adds nodes that change the variable v and then go on to next.
func (g *generator) sequence(v string, depth int, next flow.Route) flow.Route {
	for range 1 + g.rand.IntN(3) {
		if depth > 0 && g.rand.IntN(2) == 0 {
			next = g.compound(v, depth-1, next)
		} else {
			next = g.simple(v, next)
		}
	}
	return next
}

// mix makes the value depend on the order of the nodes.
func (g *generator) mix(from string) string {
	return fmt.Sprintf("${(%s * 3 + %d) %% 1009}", from, g.rand.IntN(100))
}

func (g *generator) simple(v string, next flow.Route) flow.Route {
	switch kind := g.rand.IntN(16); {
	case kind < 2:
		return g.add(flow.Timer{AfterExpr: "1ms", Set: flow.Values{v: g.mix(v)}, Next: next})
	case kind < 4:
		return g.add(flow.Approval{Assignees: []string{"user:" + Approver}, Set: flow.Values{v: g.mix(v)}, Next: next})
	case kind < 7:
		return g.add(flow.Action{
			Action: "flaky", Breaker: g.name(), With: flow.Values{"v": "${" + v + "}", "failures": g.rand.IntN(3)},
			Retry: flow.Retry{Attempts: 2, Backoff: time.Millisecond}, Set: flow.Values{v: g.mix("result.v")}, Next: next,
			OnError: g.add(flow.Action{Action: "echo", Set: flow.Values{v: g.mix(v)}, Next: next}),
		})
	case kind == 7 && g.Faults:
		return g.add(flow.Action{Action: "echo", Set: flow.Values{v: g.mix("mended")}, Next: next})
	case kind == 8 && g.Races:
		leave := g.add(flow.End{Status: flow.Rejected})
		return g.add(flow.Condition{Next: flow.If(v+" % 5 == 0", leave[0].To, g.simple(v, next)[0].To)})
	default:
		action := flow.Action{Action: "echo", With: flow.Values{"v": "${" + v + "}"}, Set: flow.Values{v: g.mix("result.v")}, Next: next}
		if kind%2 == 0 {
			action.Compensate = &flow.Compensation{Action: "echo", With: flow.Values{"was": "${" + v + "}", "result": "${result}"}}
		}
		return g.add(action)
	}
}

func (g *generator) compound(v string, depth int, next flow.Route) flow.Route {
	switch g.rand.IntN(4) {
	case 0:
		even, odd := g.sequence(v, depth, next), g.sequence(v, depth, next)
		return g.add(flow.Condition{Next: flow.If(v+" % 2 == 0", even[0].To, odd[0].To)})
	case 1:
		return g.loop(v, depth, next)
	case 2:
		return g.each(v, depth, next)
	default:
		return g.branches(v, depth, next)
	}
}

func (g *generator) loop(v string, depth int, next flow.Route) flow.Route {
	test, rounds := g.name(), g.name()
	body := g.sequence(v, depth, flow.To(test))
	g.b.Node(test, flow.Condition{
		Set:  flow.Values{rounds: "${" + rounds + " + 1}"},
		Next: flow.If(rounds+" < 2", body[0].To, g.simple(v, next)[0].To),
	})
	return g.add(flow.Condition{Set: flow.Values{rounds: 0}, Next: body})
}

func (g *generator) wait() int {
	if g.Races {
		return g.rand.IntN(2)
	}
	return 0
}

func (g *generator) each(v string, depth int, next flow.Route) flow.Route {
	item, all := g.name(), g.name()
	merge := g.add(flow.Merge{
		Wait: g.wait(), Collect: flow.Values{all: "${" + item + "}"}, Set: flow.Values{v: g.mix("sum(" + all + ")")}, Next: next,
	})
	return g.add(flow.Parallel{
		Each: "${lists.range(" + v + " % 4)}", As: item, Limit: g.rand.IntN(3),
		Branch: g.sequence(item, depth, nil)[0].To, Merge: merge[0].To,
	})
}

func (g *generator) branches(v string, depth int, next flow.Route) flow.Route {
	merge, total := g.name(), v
	parallel := flow.Parallel{Merge: merge}
	for i := range 2 + g.rand.IntN(2) {
		own := g.name()
		first := g.add(flow.Condition{Set: flow.Values{own: g.mix(v)}, Next: g.sequence(own, depth, flow.To(merge))})
		branch := flow.Otherwise(first[0].To)
		if i > 0 && g.rand.IntN(3) == 0 {
			branch.When = v + " % 2 == 0"
		}
		parallel.Branches = append(parallel.Branches, branch)
		total += fmt.Sprintf(" + (has(%s) ? %[1]s : 0)", own)
	}
	g.b.Node(merge, flow.Merge{Wait: g.wait(), Set: flow.Values{v: g.mix("(" + total + ")")}, Next: next})
	return g.add(parallel)
}
