package step

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/expr"
)

// written notes a variable that a branch holds over those of its parent.
type written struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// prefetchBytes is the size up to which a branch's variable is loaded in case
// it is read. Larger ones wait until they are.
const prefetchBytes = 2 << 10

func (p *path) overlayIndex(name string) int {
	return slices.IndexFunc(p.Overlay, func(w written) bool { return w.Name == name })
}

// lookup returns a variable as p sees it, or nil.
func (s *State) lookup(p *path, name string) *expr.Value {
	for p.ID != mainPath && p.overlayIndex(name) < 0 {
		p = s.path(p.Parent)
	}
	return s.own(p.ID, name)
}

func (s *State) own(pathID int, name string) *expr.Value {
	return s.vars.get(s.stored, varKey(pathID, name))
}

func sizeOf(name string, value json.RawMessage) int { return len(name) + len(value) }

// ownBytes is the size of a variable that p itself holds, or 0.
func (s *State) ownBytes(p *path, name string) int {
	if p.ID != mainPath {
		if i := p.overlayIndex(name); i >= 0 {
			return p.Overlay[i].Bytes
		}
	} else if value := s.own(mainPath, name); value != nil {
		return sizeOf(name, value.JSON())
	}
	return 0
}

// assign writes variables to p. The caller is inside editPath.
func (s *State) assign(p *path, set flow.Vars) {
	var added []string
	for name, value := range set {
		old, size := s.ownBytes(p, name), sizeOf(name, value)
		p.Bytes += size - old
		s.vars.put(s.stored, varKey(p.ID, name), expr.NewValue(value))
		if old == 0 {
			added = append(added, name)
		} else if p.ID != mainPath {
			p.Overlay[p.overlayIndex(name)].Bytes = size
		}
	}
	if len(added) == 0 {
		return
	}
	slices.Sort(added)
	if p.ID == mainPath {
		s.names.put(s.stored, namesKey, new(append(s.mainNames(), added...)))
		return
	}
	for _, name := range added {
		p.Overlay = append(p.Overlay, written{name, sizeOf(name, set[name])})
	}
}

func (s *State) mainNames() []string {
	if names := s.names.get(s.stored, namesKey); names != nil {
		return *names
	}
	return nil
}

// bytesAfter is the size that the variables of p and the paths above it would
// have after an assignment.
func (s *State) bytesAfter(p *path, set flow.Vars) int {
	total := p.Bytes
	for name, value := range set {
		total += sizeOf(name, value) - s.ownBytes(p, name)
	}
	for p.ID != mainPath {
		p = s.path(p.Parent)
		total += p.Bytes
	}
	return total
}

func (s *State) read(pathID int, names []string) flow.Vars {
	if !s.loaded() {
		keys := make([]key, len(names))
		for i, name := range names {
			keys[i] = varKey(pathID, name)
		}
		s.vars.prefetch(s.stored, keys)
	}
	vars := make(flow.Vars, len(names))
	for _, name := range names {
		vars[name] = s.own(pathID, name).JSON()
	}
	return vars
}

// overlay returns a branch's own variables.
func (s *State) overlay(p *path) flow.Vars {
	names := make([]string, len(p.Overlay))
	for i, w := range p.Overlay {
		names[i] = w.Name
	}
	return s.read(p.ID, names)
}

// visible returns every variable that a path sees.
func (s *State) visible(pathID int) flow.Vars {
	if pathID == mainPath {
		return s.read(mainPath, s.mainNames())
	}
	p := s.path(pathID)
	vars := s.visible(p.Parent)
	maps.Copy(vars, s.overlay(p))
	return vars
}

// prefetchPaths loads paths and their small variables in two round trips.
func (s *State) prefetchPaths(ids []int) {
	if s.loaded() {
		return
	}
	keys := make([]key, len(ids))
	for i, id := range ids {
		keys[i] = pathKey(id)
	}
	s.paths.prefetch(s.stored, keys)
	var vars []key
	for _, id := range ids {
		if p := s.path(id); p != nil {
			for _, w := range p.Overlay {
				if w.Bytes <= prefetchBytes {
					vars = append(vars, varKey(id, w.Name))
				}
			}
		}
	}
	s.vars.prefetch(s.stored, vars)
}
