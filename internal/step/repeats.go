package step

import (
	"fmt"

	"github.com/stride/stride/internal/graph"
)

// checkRepeats refuses a version that puts ahead of a path a call that is behind
// it. That would be a new visit, with a new idempotency key: a second payment.
func (u *upgrade) checkRepeats(p *path) *misfit {
	calls, known := u.repeats[p.Node]
	if !known {
		calls = u.callsAhead(p.Node)
		u.repeats[p.Node] = calls
	}
	for _, call := range calls {
		switch {
		case u.from.Node(call.Name) != call: // an earlier version may have had it
			if p.Visits.count(call.Name) > 0 && u.from.Node(call.Name) == nil {
				return &misfit{call.Name, "has been passed, and would be ahead of the run again"}
			}
		case !u.behind(p, call):
		case !keeps(u.to, call):
			return &misfit{call.Name, fmt.Sprintf("has been passed and is missing or changed, and another node ahead of the run would call %q again", work(call))}
		default:
			return &misfit{call.Name, "has been passed, and would be ahead of the run again"}
		}
	}
	return nil
}

// callsAhead returns the calls and child runs of the old version that the new one
// brings nearer to a node, under their own names or as what seems a new name. It
// adds those of the new version that are ahead, and that the old one lacks.
func (u *upgrade) callsAhead(node string) (calls []*graph.Node) {
	before, after := reachFrom(u.from, node), reachFrom(u.to, node)
	added := map[string]bool{}
	for _, n := range u.to.Nodes {
		if after[n.Name] != never && makesCall(n) && !keeps(u.from, n) {
			added[work(n)], calls = true, append(calls, n)
		}
	}
	for _, n := range u.from.Nodes {
		renamed := !keeps(u.to, n) && added[work(n)]
		if makesCall(n) && (after[n.Name] > before[n.Name] || renamed && before[n.Name] != onward) {
			calls = append(calls, n)
		}
	}
	return calls
}

func makesCall(n *graph.Node) bool { return n.Type == graph.Action || n.Type == graph.Workflow }

// keeps reports whether a version has another's node, with the same work.
func keeps(g *graph.Graph, n *graph.Node) bool {
	same := g.Node(n.Name)
	return same != nil && work(same) == work(n)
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

// reach says how one node leads to another.
type reach int

const (
	never reach = iota
	roundALoop
	onward
)

// reachFrom says how a node, or with no name the start, leads to each other.
func reachFrom(g *graph.Graph, node string) map[string]reach {
	first, found, depth := g.Start, map[string]reach{}, depths(g)
	from := g.Node(node)
	if from != nil {
		first = onwardExits(from)
	}
	var follow func(*graph.Node, graph.Route, reach)
	follow = func(from *graph.Node, route graph.Route, sofar reach) {
		for _, c := range route {
			how := sofar
			if from != nil && depth[c.To] >= depth[from] {
				how = roundALoop
			}
			if how > found[c.To.Name] {
				found[c.To.Name] = how
				follow(c.To, onwardExits(c.To), how)
			}
		}
	}
	follow(from, first, onward)
	return found
}

// onwardExits adds to a node's exits the merge to which a branch goes for want of a route.
func onwardExits(n *graph.Node) graph.Route {
	if n.Block != nil && n.Next == nil && n.Parallel == nil {
		return append(exits(n), graph.Case{To: n.Block.Parallel.Merge})
	}
	return exits(n)
}

// depths numbers nodes so that only an edge that closes a loop leads to a number
// that is not lower.
func depths(g *graph.Graph) map[*graph.Node]int {
	depth, last := map[*graph.Node]int{}, 0
	var explore func(graph.Route)
	explore = func(route graph.Route) {
		for _, c := range route {
			if _, seen := depth[c.To]; !seen {
				depth[c.To] = 0
				explore(onwardExits(c.To))
				last++
				depth[c.To] = last
			}
		}
	}
	explore(g.Start)
	return depth
}
