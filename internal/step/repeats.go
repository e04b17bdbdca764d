package step

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

// droppedCall is an action or child run that a run may have passed, and that a
// version to which it moved has removed or given other work.
type droppedCall struct {
	Node string `json:"node"`
	Work string `json:"work"`
}

func (s *State) droppedCalls() []droppedCall {
	if calls := s.dropped.get(s.stored, droppedKey); calls != nil {
		return *calls
	}
	return nil
}

// keepDropped takes the Value of a RunUpgraded.
func (s *State) keepDropped(workByNode json.RawMessage) {
	calls := s.droppedCalls()
	for node, work := range jsonx.EachMember(workByNode) {
		if call := (droppedCall{node, jsonx.Text(work)}); !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	s.dropped.put(s.stored, droppedKey, &calls)
}

// drops is what the next move must know of this one, or nil.
func (u *upgrade) drops() json.RawMessage {
	workByNode := map[string]json.RawMessage{}
	for _, n := range u.from.Nodes {
		if !makesCall(n) || keeps(u.to, n.Name, work(n)) {
			continue
		}
		u.walk(u.path(mainPath), func(p *path) {
			if workByNode[n.Name] == nil && u.behind(p, n) {
				workByNode[n.Name] = jsonx.String(work(n))
			}
		})
	}
	if len(workByNode) == 0 {
		return nil
	}
	return jsonx.Object(workByNode)
}

// outlook is what the new version changes for the paths that stand at one node.
type outlook struct {
	nearer  []*graph.Node
	revived *misfit
}

// checkRepeats refuses a version that puts ahead of a path a call that is behind
// it. That would be a new visit, with a new idempotency key: a second payment.
func (u *upgrade) checkRepeats(p *path) *misfit {
	view, known := u.outlooks[p.Node]
	if !known {
		before, after := reachFrom(u.from, p.Node), reachFrom(u.to, p.Node)
		view = outlook{u.nearerCalls(before, after), u.checkDropped(before, after)}
		u.outlooks[p.Node] = view
	}
	for _, call := range view.nearer {
		if u.behind(p, call) {
			return u.repeated(call.Name, work(call))
		}
	}
	return view.revived
}

func (u *upgrade) repeated(node, work string) *misfit {
	if keeps(u.to, node, work) {
		return &misfit{node, "has been passed, and would be ahead of the run again"}
	}
	return &misfit{node, fmt.Sprintf("has been passed and is missing or changed, and another node ahead of the run would call %q again", work)}
}

// nearerCalls returns the calls and child runs of the old version that the new one
// brings nearer, under their own names or as what seems a new name.
func (u *upgrade) nearerCalls(before, after map[string]reach) (calls []*graph.Node) {
	added := map[string]bool{}
	for _, n := range u.to.Nodes {
		if u.addsAhead(n, after) {
			added[work(n)] = true
		}
	}
	for _, n := range u.from.Nodes {
		renamed := !keeps(u.to, n.Name, work(n)) && added[work(n)]
		if makesCall(n) && (after[n.Name] > before[n.Name] || renamed && before[n.Name] != onward) {
			calls = append(calls, n)
		}
	}
	return calls
}

// checkDropped does the same for the calls that earlier moves have dropped.
func (u *upgrade) checkDropped(before, after map[string]reach) *misfit {
	for _, call := range u.droppedCalls() {
		if keeps(u.to, call.Node, call.Work) {
			if after[call.Node] > before[call.Node] {
				return u.repeated(call.Node, call.Work)
			}
			continue
		}
		for _, n := range u.to.Nodes {
			if makesCall(n) && work(n) == call.Work && (after[n.Name] > before[n.Name] || u.addsAhead(n, after)) {
				return u.repeated(call.Node, call.Work)
			}
		}
	}
	return nil
}

// addsAhead reports whether a node of the new version is a new or changed call
// that can be reached.
func (u *upgrade) addsAhead(n *graph.Node, after map[string]reach) bool {
	return after[n.Name] != never && makesCall(n) && !keeps(u.from, n.Name, work(n))
}

func makesCall(n *graph.Node) bool { return n.Type == graph.Action || n.Type == graph.Workflow }

// keeps reports whether a version has a node of this name, with this work.
func keeps(g *graph.Graph, node, does string) bool {
	n := g.Node(node)
	return n != nil && work(n) == does
}

// behind reports whether p or a path above it may have made a node's call. Branches
// leave no count of their visits, so all of a block counts once it was entered.
func (u *upgrade) behind(p *path, call *graph.Node) bool {
	if p.Node == call.Name && !p.begun() && p.Visits.count(p.Node) == 1 {
		return false
	}
	for ; ; p = u.path(p.Parent) {
		for n := call; n != nil; n = n.Block {
			if p.Visits.count(n.Name) > 0 {
				return true
			}
		}
		if p.ID == mainPath {
			return false
		}
	}
}
