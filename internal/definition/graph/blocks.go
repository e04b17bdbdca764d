package graph

import "slices"

// maxNesting is how many parallel blocks may lie inside one another.
const maxNesting = 32

// scopes works out each node's Block, from the top level down.
type scopes struct {
	*compiler
	placed    map[*Node]bool
	members   map[*Node][]*Node // by block
	before    map[*Node][]*Node // the nodes with a route or a branch to each
	parallels []*Node           // in the order in which they were placed
	stranded  map[*Node]bool    // parallels with no branch that can reach the merge
}

// assignBlocks sets Block on every node that `start` leads to. It returns nil
// after reporting blocks that nest too deeply.
func (c *compiler) assignBlocks() *scopes {
	s := &scopes{
		compiler: c, placed: map[*Node]bool{}, stranded: map[*Node]bool{},
		members: map[*Node][]*Node{}, before: map[*Node][]*Node{},
	}
	for _, n := range c.graph.Nodes {
		s.placed[n] = n.Type == End
		for _, next := range c.drafts[n].successors() {
			s.before[next] = append(s.before[next], n)
		}
	}
	s.place(s.level(targets(c.start.routes)), nil)
	for i := 0; i < len(s.parallels); i++ { //nolint:intrange // the list grows
		p := s.parallels[i]
		if nesting(p) >= maxNesting {
			c.add(c.drafts[p].at, p.Name, "parallel blocks are nested more than %d deep", maxNesting)
			return nil
		}
		s.open(p)
	}
	return s
}

func nesting(n *Node) int {
	if n.Block == nil {
		return 0
	}
	return 1 + nesting(n.Block)
}

// free drops the nodes that are placed, and merges, which go with their parallel.
func (s *scopes) free(nodes []*Node) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return s.placed[n] || n.Type == Merge })
}

// level returns the unplaced nodes that paths from starts pass, stepping from
// each parallel straight to its merge.
func (s *scopes) level(starts []*Node) []*Node {
	return flood(map[*Node]bool{}, s.free(starts), func(n *Node) []*Node {
		if n.Type == Parallel {
			return []*Node{n.Parallel.Merge}
		}
		return s.free(targets(s.drafts[n].routes))
	})
}

func (s *scopes) place(nodes []*Node, block *Node) {
	for _, n := range nodes {
		if s.placed[n] {
			continue
		}
		n.Block, s.placed[n] = block, true
		s.members[block] = append(s.members[block], n)
		if n.Type == Parallel {
			s.parallels = append(s.parallels, n)
			s.place([]*Node{n.Parallel.Merge}, block)
		}
	}
}

// leadingTo returns goals, and the unplaced nodes with a path to one of them.
func (s *scopes) leadingTo(goals []*Node) map[*Node]bool {
	found := map[*Node]bool{}
	flood(found, goals, func(n *Node) []*Node {
		return slices.DeleteFunc(slices.Clone(s.before[n]), func(n *Node) bool { return s.placed[n] })
	})
	return found
}

// open places the nodes that the branches of p lead to.
func (s *scopes) open(p *Node) {
	starts := targets(s.drafts[p].branches)
	level := s.level(starts)
	arrivals := slices.DeleteFunc(slices.Clone(level), func(n *Node) bool { return !fallsThrough(n) })
	merging := s.leadingTo(append(arrivals, p.Parallel.Merge))
	s.stranded[p] = !slices.ContainsFunc(starts, func(n *Node) bool { return merging[n] })

	watchdogs := slices.DeleteFunc(starts, func(n *Node) bool { return merging[n] })
	s.place(s.level(watchdogs), p)
	s.place(those(level, merging), p)
	// Each of the rest belongs to the innermost block that it can go on in.
	for block := p; block != nil && len(s.free(level)) > 0; block = block.Block {
		inside := s.leadingTo(append([]*Node{block.Parallel.Merge}, s.members[block]...))
		s.place(those(level, inside), block)
	}
	s.place(level, nil)
}

// fallsThrough reports whether a path ends at n for want of a `next`.
func fallsThrough(n *Node) bool { return n.Next == nil && n.Type != Parallel && n.Type != End }

// within reports whether block is outer or lies inside it. Nil is the top level.
func within(block, outer *Node) bool {
	for block != outer && block != nil {
		block = block.Block
	}
	return block == outer
}

// those returns the nodes that are in the set.
func those(nodes []*Node, set map[*Node]bool) []*Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return !set[n] })
}
