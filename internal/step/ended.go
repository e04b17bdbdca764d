package step

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

// Listings returns the entries of the run, and of its approvals, in every list.
// The state was opened with every record.
func (s *State) Listings() (all []Listing, err error) {
	defer s.guard(&err)
	all = s.listings()
	for field := range s.stored.records {
		if number, ok := strings.CutPrefix(field, "a"); ok {
			if seq, err := strconv.Atoi(number); err == nil {
				all = append(all, s.approval(seq).listings(&s.Head)...)
			}
		}
	}
	return all, nil
}

// ListsEnded reports whether a list can hold a run that has ended, or one of its approvals.
func ListsEnded(list string) bool {
	prefixes := []string{Started(""), Decided(""), Copied("")}
	for _, status := range flow.Statuses() {
		if status.Final() {
			prefixes = append(prefixes, RunList(status, ""))
		}
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(list, prefix) })
}

// ChildIDs returns the IDs of all the children that the run has asked for.
func (h *Head) ChildIDs() []string {
	ids := make([]string, h.Children)
	for i := range ids {
		ids[i] = childID(h.ID, i+1)
	}
	return ids
}
