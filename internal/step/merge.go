package step

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// arrive parks a branch at its merge, with what the merge collects from it.
func (st *stepper) arrive(p, parent *path, spec *graph.MergeSpec) {
	sc := st.scope(p)
	if failure := sc.assign("collect", spec.Collect); failure != nil {
		st.raise(p, failure)
		return
	}
	st.emitOn(p, flow.Event{Type: flow.BranchArrived, Set: sc.set})
	st.joinIfDone(parent, spec)
}

// joinIfDone moves a forked path to its merge once enough branches are there.
func (st *stepper) joinIfDone(p *path, spec *graph.MergeSpec) {
	b := p.Block
	if b.Arrived < b.Count && (spec.Wait == 0 || b.Arrived < spec.Wait) {
		return
	}
	if b.Arrived < b.Started {
		for _, branch := range st.branches(p) {
			st.cancel(branch)
		}
	}
	st.emitOn(p, flow.Event{Type: flow.BranchesJoined, To: spec.Parallel.Parallel.Merge.Name})
}

// merge runs a merge node. The variables in chosen, which an operator gave to
// settle a conflict, win over what the branches wrote.
func (st *stepper) merge(p *path, node *graph.Node, chosen flow.Vars) {
	branches := slices.DeleteFunc(st.branches(p), func(b *path) bool { return b.Phase != arrived })
	set := flow.Vars{}
	for _, c := range node.Merge.Collect {
		values := make([]json.RawMessage, len(branches))
		for i, branch := range branches {
			values[i] = branch.Collected[c.Name]
		}
		set[c.Name] = jsonx.Array(values)
	}
	maps.Copy(set, chosen)
	if failure := st.keepWrites(p.Block, branches, set); failure != nil {
		st.raise(p, failure)
		return
	}
	st.complete(p, outcome{set: set})
}

// keepWrites adds to set what the branches wrote to variables that it lacks.
func (st *stepper) keepWrites(b *block, branches []*path, set flow.Vars) *flow.Failure {
	var keys []key
	for _, branch := range branches {
		for _, w := range branch.Overlay {
			if set[w.Name] == nil {
				keys = append(keys, varKey(branch.ID, w.Name))
			}
		}
	}
	st.vars.prefetch(st.stored, keys)
	writer := map[string]int{}
	for _, k := range keys {
		value := st.own(k.id, k.name).JSON()
		if first, seen := writer[k.name]; !seen {
			writer[k.name], set[k.name] = k.id, value
		} else if !jsonx.Equal(set[k.name], value) {
			return &flow.Failure{Kind: flow.FailureConflict, Message: fmt.Sprintf(
				"branches %q and %q gave %q different values: collect it, or retry with its value in vars",
				b.Branches[first-b.First], b.Branches[k.id-b.First], k.name)}
		}
	}
	return nil
}
