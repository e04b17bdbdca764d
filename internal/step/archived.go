package step

import "github.com/stride/stride/flow"

// IncidentListings returns the entries of the run's open incidents.
func (s *State) IncidentListings() (all []Listing, err error) {
	defer s.guard(&err)
	for id := 0; id <= s.LastBranch && s.Blocked > 0; id++ {
		all = append(all, s.path(id).listings(&s.Head)...)
	}
	return all, nil
}

// EndReport is what a finished child told its parent, for a parent that a restore
// has made forget it. end is the child's run.ended event.
func (s *State) EndReport(end *flow.Event) (r Report, err error) {
	defer s.guard(&err)
	st := stepper{State: s}
	st.tellParent(end)
	return st.plan.Mail[0].Report, nil
}
