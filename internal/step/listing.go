package step

import (
	"slices"
	"strings"

	"github.com/stride/stride/flow"
)

// Listing is the entry of a run or an approval in one list. Lists are ordered by At.
type Listing struct {
	List string
	At   int64
	ID   string
}

// RunList names the list of the runs with a status: those of one workflow or,
// with an empty name, all of them.
func RunList(status flow.Status, workflow string) string {
	if workflow == "" {
		return "runs:" + string(status)
	}
	return "runs:" + string(status) + ":" + workflow
}

// Started names the list of the runs that a person started, without their children.
func Started(person string) string { return "started:" + person }

// OpenApprovals names the list of all open approvals.
const OpenApprovals = "approvals"

// Inbox names the list of the approvals on which an assignee may act now.
func Inbox(assignee string) string { return "inbox:" + assignee }

// Upcoming names the list of the approvals that will come, or come back, to an assignee.
func Upcoming(assignee string) string { return "upcoming:" + assignee }

// Decided names the list of the approvals on which a person has voted.
func Decided(assignee string) string { return "decided:" + assignee }

// Copied names the list of the approvals on which an assignee is copied.
func Copied(assignee string) string { return "copied:" + assignee }

// listingsAs gives the run's entries for a status, and none for no status.
func (h *Head) listingsAs(status flow.Status) []Listing {
	if status == "" {
		return nil
	}
	all := []Listing{{RunList(status, ""), h.Started, h.ID}, {RunList(status, h.Workflow), h.Started, h.ID}}
	if h.Starter != "" && h.Parent == "" {
		all = append(all, Listing{Started(h.Starter), h.Started, h.ID})
	}
	return all
}

func (a *approval) listings(h *Head) (all []Listing) {
	if a == nil {
		return nil
	}
	id := approvalID(h.ID, a.Seq)
	add := func(list string, at int64) {
		if !slices.ContainsFunc(all, func(l Listing) bool { return l.List == list }) {
			all = append(all, Listing{list, at, id})
		}
	}
	for _, assignee := range a.CC {
		add(Copied(assignee), a.At)
	}
	for _, vote := range a.Votes {
		if at := vote.At.UnixMilli(); at >= h.Started { // and not one that a fork has copied
			add(Decided(User(vote.Actor)), at)
		}
	}
	if a.Status != flow.ApprovalOpen {
		return all
	}
	add(OpenApprovals, a.At)
	for _, assignee := range a.waitingFor() {
		add(Inbox(assignee), a.At)
	}
	for _, seat := range a.seats() {
		if seat.Status == flow.SeatWaiting {
			add(Upcoming(occupant(&seat)), a.At)
		}
		for _, person := range seat.Delegators {
			add(Upcoming(User(person)), a.At)
		}
	}
	return all
}

// Listings returns the entries of the run, and of its approvals, in every list.
// The state was opened with every record.
func (s *State) Listings() (all []Listing, err error) {
	defer s.guard(&err)
	all = s.listingsAs(s.Status())
	for a := range s.storedApprovals() {
		all = append(all, a.listings(&s.Head)...)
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
