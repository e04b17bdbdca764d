package notify

import (
	"slices"

	"github.com/stride/stride/flow"
)

// shownTo is as much of a notification as a mail may tell a recipient. An
// approval's title and `with` are for those whom it asks or copies in, and not
// for the requester.
func shownTo(note *flow.Notification, r *recipient) *flow.Notification {
	shown := *note
	if r.started || note.Type == flow.NotifyExpired || note.Type == flow.NotifyReturned {
		shown.Title, shown.Data = "", nil
	}
	if slices.Contains(note.Private, "comment") {
		shown.Comment = ""
	}
	if slices.Contains(note.Private, "data") {
		shown.Data = nil
	}
	return &shown
}
