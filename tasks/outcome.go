package tasks

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
)

// minPostpone keeps an action that always postpones from spinning.
const minPostpone = 10 * time.Millisecond

// Permanent marks an error that no retry would cure, such as a declined card.
// It ends the node's attempts and does not count against the breaker.
// Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return call.Permanent(flow.FailureError, err)
}

// Postpone, returned as an action's error, runs the action again after d, or
// 10 ms if that is longer. It spends no attempt.
func Postpone(d time.Duration) error { return &call.PostponeError{Delay: max(d, minPostpone)} }
