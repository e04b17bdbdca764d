package step

import "github.com/stride/stride/flow"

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

// OpenApprovals names the list of all open approvals.
const OpenApprovals = "approvals"

// Inbox names the list of the open approvals that name an assignee.
func Inbox(assignee string) string { return "inbox:" + assignee }

func (h *Head) listings() []Listing {
	if h.Seq == 0 {
		return nil
	}
	return []Listing{
		{RunList(h.Status(), ""), h.Started, h.ID},
		{RunList(h.Status(), h.Workflow), h.Started, h.ID},
	}
}

func (a *approval) listings(h *Head) []Listing {
	if a == nil || a.Status != flow.ApprovalOpen {
		return nil
	}
	id := approvalID(h.ID, a.Seq)
	all := []Listing{{OpenApprovals, a.At, id}}
	for _, assignee := range a.Assignees {
		all = append(all, Listing{Inbox(assignee), a.At, id})
	}
	return all
}
