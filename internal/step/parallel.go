package step

import (
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// split runs a parallel node. Its branches start with the next superstep.
func (st *stepper) split(p *path, spec *graph.ParallelSpec) {
	fork, failure := st.chooseBranches(p, spec)
	if failure != nil {
		st.raise(p, failure)
		return
	}
	st.emitOn(p, flow.Event{Type: flow.NodeCompleted, Fork: fork})
	st.joinIfDone(p, spec.Merge.Merge)
}

func (st *stepper) chooseBranches(p *path, spec *graph.ParallelSpec) (*flow.Fork, *flow.Failure) {
	sc, fork := st.scope(p), &flow.Fork{Limit: spec.Limit}
	if spec.Each == nil {
		for i := range spec.Branches {
			ok, failure := sc.holds("branches", &spec.Branches[i])
			if failure != nil {
				return nil, failure
			}
			if ok {
				fork.Branches = append(fork.Branches, spec.Branches[i].To.Name)
			}
		}
		return fork, nil
	}
	list, failure := sc.eval("each", spec.Each)
	if failure != nil {
		return nil, failure
	}
	items, err := jsonx.Items(list)
	if err != nil {
		return nil, badExpression("each", fmt.Errorf("got %s, want a list", jsonx.Kind(list)))
	}
	if len(items) > graph.MaxBranches {
		message := fmt.Sprintf("each: %d items pass the limit of %d branches", len(items), graph.MaxBranches)
		return nil, &flow.Failure{Kind: flow.FailureLimit, Message: message}
	}
	fork.Items, fork.As, fork.Branch = items, spec.As, spec.Branch.Name
	return fork, nil
}

// startBranches starts as many of p's branches as its limit and the plan allow.
func (st *stepper) startBranches(p *path) {
	b := p.Block
	count := min(b.startable(), maxPlanStarts-st.starts)
	if b.As != "" {
		keys := make([]key, count)
		for i := range keys {
			keys[i] = varKey(b.First+b.Started+i, b.As)
		}
		st.vars.prefetch(st.stored, keys)
	}
	// A branch can end the block at once, by arriving or by leaving.
	for ; count > 0 && p.Phase == forked && st.hasRoom(); count-- {
		first := b.Branch
		if b.Branches != nil {
			first = b.Branches[b.Started]
		}
		st.emitOn(p, flow.Event{Type: flow.BranchStarted, To: first})
		branch := st.path(b.First + b.Started - 1)
		if st.settle(branch); branch.Phase == ready {
			st.start(branch)
		} else {
			st.starts++
		}
	}
}
