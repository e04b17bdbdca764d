package cli

import (
	"context"
	"fmt"
	"sync"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/tasks"
)

// printNotifications stands in for the channels in `stride run`: no scheduler
// has the run, so no one could act on a mail's link or a webhook's approval.
func (t *terminal) printNotifications() tasks.Handler {
	var oneAtATime sync.Mutex
	action := tasks.Define[flow.Notification, struct{}](flow.NotifyAction)
	return action.Handle(func(_ context.Context, n flow.Notification) (struct{}, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		text := joinFilled([]string{describeNotification(&n), phrase(n.Title, string(n.Status), string(n.Data))}, ": ")
		_, err := fmt.Fprintln(t.errors, "Printed in place of sending:", safe(withComment(text, n.Comment)))
		return struct{}{}, err
	})
}
