package step

import (
	"slices"

	"github.com/stride/stride/internal/definition/graph"
)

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

// precedes reports whether one node leads to another without going back round a
// loop. A run that has looped has also been at later nodes, and a return to one
// of those would skip whatever lies between.
func precedes(g *graph.Graph, earlier, later *graph.Node) bool {
	leads := map[*graph.Node]bool{later: true}
	var explore func(graph.Route) bool
	explore = func(route graph.Route) (found bool) {
		for _, c := range route {
			if _, seen := leads[c.To]; !seen {
				leads[c.To] = false // for the loops that come back to it
				leads[c.To] = explore(exits(c.To))
			}
			found = found || leads[c.To]
		}
		return found
	}
	explore(g.Start)
	return leads[earlier]
}

func exits(n *graph.Node) graph.Route {
	all := slices.Concat(n.Next, n.OnError)
	if n.Deadline != nil {
		all = append(all, n.Deadline.To...)
	}
	if n.Approval != nil {
		all = slices.Concat(all, n.Approval.OnReject, n.Approval.OnReturn)
	}
	if spec := n.Parallel; spec != nil {
		all = append(append(all, spec.Branches...), graph.Case{To: spec.Merge})
		if spec.Branch != nil {
			all = append(all, graph.Case{To: spec.Branch})
		}
	}
	return all
}
