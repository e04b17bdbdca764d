package step

import (
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
)

// fork opens a block. Each item is saved as its branch's variable right away,
// so that starting a branch later reads that item and not the whole list.
func (s *State) fork(p *path, f *flow.Fork, at int64) {
	b := &block{
		First: s.LastBranch + 1, Count: len(f.Branches) + len(f.Items),
		Limit: f.Limit, Branches: f.Branches, Branch: f.Branch, As: f.As,
	}
	for i, item := range f.Items {
		s.vars.put(s.stored, varKey(b.First+i, b.As), expr.NewValue(item))
	}
	s.LastBranch += b.Count
	p.Block = b
	p.enter(forked, at)
}

// applyBranchStart takes an event of the parent, which names the first node.
func (s *State) applyBranchStart(e *flow.Event) {
	b := s.path(e.Branch).Block
	branch := &path{ID: b.First + b.Started, Parent: e.Branch}
	if b.As != "" {
		branch.Overlay = []written{{b.As, sizeOf(b.As, s.own(branch.ID, b.As).JSON())}}
	}
	s.editPath(e.Branch, func(*path) { b.Started++ })
	s.paths.put(s.stored, pathKey(branch.ID), branch)
	s.editPath(branch.ID, func(p *path) { p.moveTo(e.To, e.At.UnixMilli()) })
}

func (s *State) applyArrival(e *flow.Event) {
	s.editPath(e.Branch, func(p *path) {
		p.enter(arrived, e.At.UnixMilli())
		p.Collected, p.Visits = e.Set, ""
		s.editPath(p.Parent, func(parent *path) {
			parent.Block.Arrived++
			parent.Undo, p.Undo = append(parent.Undo, p.Undo...), nil
			if parent.Block.As != "" {
				s.dropOverlay(p)
			}
		})
	})
}

func (s *State) applyLeave(e *flow.Event) {
	branch := s.path(e.Branch)
	carried := s.overlay(branch)
	s.editPath(branch.Parent, func(parent *path) {
		delete(carried, parent.Block.As)
		parent.Undo = append(parent.Undo, branch.Undo...)
		s.move(parent, carried, e.To, e.At.UnixMilli())
	})
}

// dropBlock deletes what is left of p's branches, started or not. The caller
// is inside editPath.
func (s *State) dropBlock(p *path) {
	b := p.Block
	if b == nil {
		return
	}
	for _, branch := range s.branches(p) {
		s.dropPath(branch)
	}
	for i := b.Started; i < b.Count && b.As != ""; i++ {
		s.vars.put(s.stored, varKey(b.First+i, b.As), nil)
	}
	p.Block = nil
}

func (s *State) dropPath(p *path) {
	s.editPath(p.ID, func(p *path) {
		p.Phase = stopped
		s.dropBlock(p)
		s.dropOverlay(p)
	})
	s.paths.put(s.stored, pathKey(p.ID), nil)
}

func (s *State) dropOverlay(p *path) {
	for _, w := range p.Overlay {
		s.vars.put(s.stored, varKey(p.ID, w.Name), nil)
	}
	p.Overlay, p.Bytes = nil, 0
}
