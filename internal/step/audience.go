package step

import (
	"encoding/json"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
)

// Requests reports whether a run's input is this person's. A child has its
// parent's starter, but an input that is made of its parent's variables.
func (h *Head) Requests(person string) bool {
	return person != "" && person == h.Starter && h.Parent == ""
}

// Shows reports whether someone may read what an approval asks. Its record is at hand.
func (s *State) Shows(seq int, who Who) bool {
	a := s.approval(seq)
	switch {
	case a == nil:
		return false
	case a.barsSelf(s.Starter, User(who.Name)): // being in the group that is asked makes no approver of them
		return slices.ContainsFunc(a.CC, who.matches)
	default: // a proxy sees what waits for their principal, and not that person's past
		return a.involves(who.Actor) || a.Status == flow.ApprovalOpen && a.known(who)
	}
}

// ShownApprovals returns those that Shows holds for, oldest first. The state was
// opened with every record.
func (s *State) ShownApprovals(who Who) (tasks []flow.ApprovalTask, err error) {
	defer s.guard(&err)
	var seqs []int
	for a := range s.storedApprovals() {
		if s.Shows(a.Seq, who) {
			seqs = append(seqs, a.Seq)
		}
	}
	slices.Sort(seqs)
	for _, seq := range seqs {
		tasks = append(tasks, s.viewApproval(s.approval(seq)))
	}
	return tasks, nil
}

// ExplicitOutput is the `output` of the end node that the run reached, or nil.
func (s *State) ExplicitOutput() (output json.RawMessage, err error) {
	defer s.guard(&err)
	if value := s.vars.get(s.stored, outputKey); value != nil {
		return value.JSON(), nil
	}
	return nil, nil
}

// ComputesMessage reports whether a run that ends with this status may have a
// message that holds variables.
func ComputesMessage(g *graph.Graph, status flow.Status) bool {
	return slices.ContainsFunc(g.Nodes, func(n *graph.Node) bool {
		if n.End == nil || n.End.Message == nil || flow.Status(n.End.Status) != status {
			return false
		}
		_, constant := n.End.Message.Constant()
		return !constant
	})
}

// privateAtEnd is the Private of on_end's notification.
func (st *stepper) privateAtEnd(end *flow.Event) (fields []string) {
	if end.Comment == "" && end.Message != "" && ComputesMessage(st.graph, end.Status) {
		fields = append(fields, "comment")
	}
	if st.graph.OnEnd.With == nil && (end.Value == nil || st.Parent != "") {
		fields = append(fields, "data")
	}
	return fields
}
