package graph

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stride/stride/internal/jsonx"
)

func (c *compiler) checkMergesNamed() {
	// A parallel whose own `merge` is at fault has been reported instead.
	excused := map[*Node]bool{}
	for _, d := range c.drafts {
		if d.node.Type == Parallel && d.node.Parallel.Merge == nil {
			return
		}
		for _, n := range d.mentions {
			excused[n] = true
		}
	}
	for _, n := range c.graph.Nodes {
		if n.Type == Merge && n.Merge.Parallel == nil && !excused[n] {
			c.add(c.drafts[n].at, n.Name, "no parallel names this node as its merge")
			c.partial = true
		}
	}
}

// checkBlocks assigns blocks, and refuses routes and merges that cannot work.
func (c *compiler) checkBlocks() {
	s := c.assignBlocks()
	if s == nil {
		return
	}
	faulty := map[*Node]bool{} // blocks whose further problems would be echoes
	for _, p := range s.parallels {
		faulty[p] = !s.checkBranches(p)
	}
	breached := maps.Clone(faulty)
	for _, d := range s.placedDrafts() {
		for _, e := range d.routes {
			if block := entered(e); block != nil && !breached[block] {
				reportJump(e, block)
				faulty[block], faulty[d.block()] = true, true
			}
		}
		if block := d.block(); block != nil && !breached[block] && ambiguous(d) {
			faulty[block] = true
		}
	}
	for _, p := range s.parallels {
		if !faulty[p] {
			s.checkMerge(p)
		}
	}
}

func (d *draft) block() *Node {
	if d.node == nil {
		return nil
	}
	return d.node.Block
}

func (s *scopes) placedDrafts() []*draft {
	drafts := []*draft{s.start}
	for _, n := range those(s.graph.Nodes, s.placed) {
		drafts = append(drafts, s.drafts[n])
	}
	return drafts
}

// checkBranches reports whether each branch of p starts in its block.
func (s *scopes) checkBranches(p *Node) bool {
	before := len(s.problems)
	for _, e := range s.drafts[p].branches {
		switch {
		case e.to == p.Parallel.Merge || e.to.Type == End:
		case e.to.Type == Merge:
			e.from.problem("%q is the merge of %q, not of this parallel", e.to.Name, e.to.Merge.Parallel.Name)
		case e.to.Block != p:
			e.from.problem("%q starts a branch, but is also reached from outside this block: only the parallel may lead into its branches", e.to.Name)
		}
	}
	return len(s.problems) == before
}

// entered returns the block that a route jumps into, or nil if it is legal.
func entered(e edge) *Node {
	there := e.to.Block
	if e.to.Type == Merge {
		there = e.to.Merge.Parallel
	}
	if within(e.from.owner.block(), there) {
		return nil
	}
	return there
}

func reportJump(e edge, block *Node) {
	if e.to.Type == Merge {
		e.from.problem("%q is the merge of %q, but this route is also taken outside that block: only its branches may lead to a merge", e.to.Name, block.Name)
		return
	}
	e.from.problem("jumps into the block of %q, where %q runs: only the parallel may lead into its branches", block.Name, e.to.Name)
}

// ambiguous reports a branch that goes on to a node which would either end the
// branch or, since it is also used outside, cancel the other branches.
func ambiguous(d *draft) bool {
	n := d.node
	if len(n.Next) != 1 || n.Next[0].When != nil {
		return false
	}
	to := n.Next[0].To
	if to.Type == Merge || !fallsThrough(to) || !within(n.Block.Block, to.Block) {
		return false
	}
	d.fields.get("next").problem("%q has no next and is also reached from outside the block of %q, so it could end this branch or leave the block: give it a next, or use two nodes", to.Name, n.Block.Name)
	return true
}

func (s *scopes) checkMerge(p *Node) {
	merge, branches := s.drafts[p.Parallel.Merge], len(p.Parallel.Branches)
	switch wait := merge.node.Merge.Wait; {
	case s.stranded[p]:
		s.add(merge.at, merge.node.Name, "no branch of %q can reach this merge", p.Name)
	case branches > 0 && wait > branches:
		merge.fields.get("wait").problem("waits for %d branches, but %q has only %d", wait, p.Name, branches)
	case wait == 0:
		s.checkConflicts(p)
	}
}

// checkConflicts reports a variable in which two branches that always start
// must end with different constants.
func (s *scopes) checkConflicts(p *Node) {
	type write struct {
		branch *Node
		value  json.RawMessage
	}
	merge := p.Parallel.Merge
	first, walked, settled := map[string]write{}, map[*Node]bool{}, map[string]bool{}
	for _, collected := range merge.Merge.Collect {
		settled[collected.Name] = true
	}
	for _, branch := range p.Parallel.Branches {
		if branch.When != nil || walked[branch.To] {
			continue
		}
		walked[branch.To] = true
		for name, constant := range s.finalConstants(branch.To, p) {
			earlier, written := first[name]
			if !written {
				first[name] = write{branch.To, constant}
			} else if !settled[name] && !jsonx.Equal(earlier.value, constant) {
				settled[name] = true
				s.add(s.drafts[merge].at, merge.Name, "branches %q and %q conflict: they always set %q to %s and %s (collect it, or use two variables)",
					earlier.branch.Name, branch.To.Name, name, earlier.value, constant)
			}
		}
	}
}

// finalConstants returns the constants that a branch is sure to bring to the
// merge of p. It knows none if the branch has more than one way there.
func (s *scopes) finalConstants(n, p *Node) map[string]json.RawMessage {
	constants := map[string]json.RawMessage{}
	assign := func(list []Assignment) {
		for _, a := range list {
			if constant, ok := constantOf(a.Value); ok {
				constants[a.Name] = constant
			} else {
				delete(constants, a.Name)
			}
		}
	}
	for seen := map[*Node]bool{}; n != p.Parallel.Merge; n = n.Next[0].To {
		if seen[n] || n.Block != p || n.Type == Parallel || len(n.Next) > 1 {
			return nil
		}
		seen[n] = true
		detours := s.drafts[n].routes[len(n.Next):]
		if slices.ContainsFunc(detours, func(e edge) bool { return e.to.Block == p || e.to == p.Parallel.Merge }) {
			return nil
		}
		if assign(n.Set); n.Next == nil {
			break
		}
		assign(n.Next[0].Set)
	}
	return constants
}
