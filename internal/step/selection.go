package step

import "github.com/stride/stride/flow"

// Selection is a batch's filter, as it applies to one run.
type Selection struct {
	flow.Filter
	Op flow.BatchOp
	// Through is the run's last event that the batch knows of. A later incident is
	// not selected, so the batch's own retry or skip cannot lead to another.
	Through int
}

// ByIncident reports whether only runs with a selected incident are selected.
func (sel *Selection) ByIncident() bool {
	return sel.Op == flow.BatchRetry || sel.Op == flow.BatchSkip || sel.Node != "" || sel.Cause != ""
}

// Admits reports whether a run is selected, as far as its head can say.
func (sel *Selection) Admits(h *Head) bool {
	switch {
	case h.Final != "", !selects(sel.Workflow, h.Workflow), !selects(sel.Version, h.Version), !selects(sel.Status, h.Status()):
		return false
	case sel.Op == flow.BatchPause:
		return h.Closing == nil && !h.Paused
	case sel.Op == flow.BatchResume:
		return h.Paused
	default:
		return h.Closing == nil || sel.Op != flow.BatchCancel
	}
}

// Selects reports whether a run is selected.
func (sel *Selection) Selects(s *State) (selected bool, err error) {
	defer s.guard(&err)
	if admitted := sel.Admits(&s.Head); !admitted || !sel.ByIncident() {
		return admitted, nil
	}
	s.walkAll(func(p *path) { selected = selected || p.Phase == blocked && sel.covers(&s.Head, p) })
	return selected, nil
}

// covers reports whether a blocked path is selected. A nil Selection covers all.
func (sel *Selection) covers(h *Head, p *path) bool {
	if sel == nil {
		return true
	}
	entry := h.entryOf(p)
	return entry.Seq <= sel.Through && entry.Matches(&sel.Filter)
}
