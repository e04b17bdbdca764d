package step

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/jsonx"
)

func (s *State) applyUpgrade(e *flow.Event) {
	s.Version, s.Digest = e.Version, e.ID
	if e.Value != nil {
		s.keepDropped(e.Value)
	}
	s.walkAll(func(p *path) {
		if p.Phase == blocked { // it is listed by version
			s.paths.touch(s.stored, pathKey(p.ID))
		}
	})
}

// upgrade checks whether a run can go on under another version. State names
// nodes and never numbers them, so there is nothing to translate.
type upgrade struct {
	*State
	from, to *graph.Graph
	vars     flow.Vars // that the retry assigns
	retried  []*path
	outlooks map[string]outlook // by node
}

// misfit says what stands in the way, at which node.
type misfit struct{ node, why string }

// checkUpgrade returns the event that moves the run, or refuses.
func (st *stepper) checkUpgrade(in *Retry, retried []*path) (*flow.Event, error) {
	if in.Graph == nil {
		return nil, fmt.Errorf("%w version: a run in process has only the definition that it started with", flow.ErrInvalid)
	}
	u := upgrade{st.State, st.graph, in.Graph, in.Vars, retried, map[string]outlook{}}
	found := u.checkUndos(st.Unwind)
	st.walkAll(func(p *path) {
		if found == nil {
			found = cmp.Or(u.checkPath(p), u.checkUndos(p.Undo))
		}
	})
	if found != nil {
		return nil, fmt.Errorf("%w: run %q cannot move to version %d: node %q %s", flow.ErrConflict, st.ID, in.Version, found.node, found.why)
	}
	return &flow.Event{Type: flow.RunUpgraded, Actor: in.Actor, Version: in.Version, ID: ShortDigest(in.Graph), Value: u.drops()}, nil
}

func (u *upgrade) checkPath(p *path) *misfit {
	switch {
	case p.Phase == stopped, p.Phase == arrived: // checkBlock sees to what it left at the merge
		return nil
	case p.Undoing != 0:
		return u.checkUndoer(p)
	case p.Node == "":
		return u.checkRepeats(p)
	}
	if found := u.checkPlace(p.Node); found != nil {
		return found
	}
	was, now := u.from.Node(p.Node), u.to.Node(p.Node)
	if p.begun() && work(was) != work(now) {
		return &misfit{p.Node, fmt.Sprintf("has begun with %q, and would now have %q", work(was), work(now))}
	}
	return cmp.Or(u.checkWait(p, was, now), u.checkBlock(p, was, now), u.checkRepeats(p))
}

// begun reports whether p's node is under way, has done its work, or may have.
func (p *path) begun() bool {
	return p.Uncertain || p.Phase != ready && (p.Phase != blocked || p.Incident.Result != nil)
}

// work names the action, child workflow or signal of a node.
func work(n *graph.Node) string {
	if n.Call != nil {
		return n.Call.Action
	}
	return cmp.Or(n.Workflow, n.Signal)
}

func blockName(n *graph.Node) string {
	if n.Block == nil {
		return ""
	}
	return n.Block.Name
}

// checkPlace is for a node at which a path stands, or is bound to start.
func (u *upgrade) checkPlace(name string) *misfit {
	switch was, now := u.from.Node(name), u.to.Node(name); {
	case now == nil:
		return &misfit{name, "is missing, and the run is there"}
	case now.Type != was.Type:
		return &misfit{name, fmt.Sprintf("has changed its type from %s to %s", was.Type, now.Type)}
	case blockName(now) != blockName(was):
		return &misfit{name, "has moved into or out of a parallel block"}
	default:
		return nil
	}
}

// checkWait keeps the ways out that a wait has, or has taken. Without its route,
// a rejection would go on as an approval does.
func (u *upgrade) checkWait(p *path, was, now *graph.Node) *misfit {
	var verdict flow.Verdict
	if p.Phase == blocked {
		verdict = p.Incident.Verdict
	}
	waits := p.Phase == asking || p.Phase == listening
	switch {
	case (waits || verdict == expired) && was.Deadline != nil && now.Deadline == nil:
		return &misfit{p.Node, "has lost the deadline that the run was given"}
	case verdict == flow.Reject && now.Approval.OnReject == nil:
		return &misfit{p.Node, "was rejected, and has lost its on_reject"}
	case verdict == flow.Return && now.Approval.OnReturn == nil:
		return &misfit{p.Node, "was returned, and has lost its on_return"}
	case was.Approval == nil || p.Phase == running || !p.begun():
		return nil
	}
	before, after := fieldsOf(u.from, p.Node), fieldsOf(u.to, p.Node)
	for _, field := range []string{"assignees", "rule", "allow_self", "form"} {
		if !jsonx.Equal(orNull(before[field]), orNull(after[field])) {
			return &misfit{p.Node, "has changed its " + field + " since its approvers were asked"}
		}
	}
	return nil
}

// fieldsOf is a node as its definition has it.
func fieldsOf(g *graph.Graph, node string) map[string]json.RawMessage {
	top, _ := jsonx.Members(g.Definition) // it compiled, so these are objects
	nodes, _ := jsonx.Members(top["nodes"])
	fields, _ := jsonx.Members(nodes[node])
	return fields
}

// checkBlock is for a path that holds branches, at their parallel or their merge.
func (u *upgrade) checkBlock(p *path, was, now *graph.Node) *misfit {
	b := p.Block
	if b == nil {
		return nil
	}
	if was.Merge != nil {
		was, now = was.Merge.Parallel, now.Merge.Parallel
	}
	merge := now.Parallel.Merge
	switch {
	case now.Name != was.Name || merge.Name != was.Parallel.Merge.Name:
		return &misfit{was.Name, "has open branches, and no longer has the same merge"}
	case now.Parallel.As != b.As:
		return &misfit{was.Name, "has open branches, and has changed its each or as"}
	case p.Phase == forked && merge.Merge.Wait != was.Parallel.Merge.Merge.Wait:
		return &misfit{merge.Name, "has open branches, and has changed its wait"}
	}
	unstarted := []string{b.Branch}
	if b.Branches != nil || b.Started == b.Count {
		unstarted = b.Branches[min(b.Started, len(b.Branches)):]
	}
	for _, name := range unstarted {
		if found := u.checkPlace(name); found != nil {
			return found
		}
	}
	for _, branch := range u.branches(p) {
		for _, c := range merge.Merge.Collect {
			if branch.Phase == arrived && branch.Collected[c.Name] == nil {
				return &misfit{merge.Name, fmt.Sprintf("collects %q, which the branches that have arrived did not leave", c.Name)}
			}
		}
	}
	return nil
}

func (u *upgrade) checkUndoer(p *path) *misfit {
	var given flow.Vars
	if slices.Contains(u.retried, p) {
		given = u.vars
	}
	undo := u.undo(p.Undoing)
	if found := u.checkUndo(undo, given); found != nil {
		return found
	}
	if was, now := callOf(p, u.from.Node(p.Node)), callOf(p, u.to.Node(p.Node)); p.begun() && was.Action != now.Action {
		return &misfit{p.Node, fmt.Sprintf("has begun to compensate with %q, and would now have %q", was.Action, now.Action)}
	}
	return nil // those before it are in Unwind
}

// checkUndos checks these compensations and all before them.
func (u *upgrade) checkUndos(latest []int) *misfit {
	for left := slices.Clone(latest); len(left) > 0; {
		undo := u.undo(left[0])
		if found := u.checkUndo(undo, nil); found != nil {
			return found
		}
		left = append(left[1:], undo.Before...)
	}
	return nil
}

// checkUndo refuses a compensation that reads more than was kept for it: it would
// see the variables of another visit, or a null result.
func (u *upgrade) checkUndo(undo *undo, given flow.Vars) *misfit {
	now := u.to.Node(undo.Node)
	if now == nil || now.Compensate == nil {
		return &misfit{undo.Node, "has no compensate, and the run may have to undo its call"}
	}
	kept := compensationReads(u.from.Node(undo.Node))
	for _, name := range compensationReads(now) {
		if name != "run" && !slices.Contains(kept, name) && undo.Vars[name] == nil && given[name] == nil {
			return &misfit{undo.Node, fmt.Sprintf("compensates with %q, which was not kept when its call was made", name)}
		}
	}
	return nil
}

func compensationReads(n *graph.Node) []string {
	if n.Compensate.With == nil {
		return nil
	}
	return n.Compensate.With.Names()
}
