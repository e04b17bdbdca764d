package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// longHistory is the size past which a call that is postponed again and again is
// no longer recorded each time.
const longHistory = 1 << 20

// unofferedDelay is half of the time that a call has waited for a worker, within
// bounds: quick in a rolling deploy, and cheap for days.
func unofferedDelay(waited time.Duration) time.Duration {
	return min(max(waited/2, 250*time.Millisecond), 30*time.Second)
}

// awaitOffer issues again a call that its worker lacked. The event has no Due,
// as nobody knows how long the wait will be.
func (st *stepper) awaitOffer(p *path, reason string) {
	if st.dispatch(p, flow.Event{Type: flow.NodePostponed, Message: reason}); p.Phase == delayed {
		task := &st.plan.Tasks[len(st.plan.Tasks)-1]
		task.Due, task.Call.UnofferedSince = st.after(unofferedDelay(0)), st.at.UnixMilli()
	}
}

// Waits reports whether a task's call is to be made later, at no cost in attempts.
// A parked call has a line to wait in, and a notify node never waits.
func (r *Report) Waits(t *Task) bool {
	return (r.Unoffered || r.Delay > 0 && r.Failure == nil && r.Parked == "") && (t.Type != graph.Notify || t.Notice)
}

// StillWaits is for a report that Waits. If the history need not hear of it, it
// returns when the task is due again: a runtime then delays that same task, and
// makes no report. So no wait is long enough to use up a run's history.
func (s *State) StillWaits(t *Task, r *Report, now time.Time) (due time.Time, err error) {
	defer s.guard(&err)
	if delay := s.unrecordedDelay(t.Call, r, now); delay > 0 {
		due = roundUp(now.Add(delay))
	}
	return due, nil
}

func (s *State) unrecordedDelay(c *Call, r *Report, now time.Time) time.Duration {
	switch p := s.path(r.Path); {
	case p == nil || p.Dispatch != r.Dispatch:
		n := s.notices.get(s.stored, noticeKey(r.Dispatch))
		if n != nil && n.Seq != r.Dispatch && r.Unoffered && now.Sub(timeOf(n.Since)) < maxChannelWait {
			return unofferedDelay(now.Sub(timeOf(n.Since)))
		}
	case r.Unoffered && c.UnofferedSince != 0:
		return unofferedDelay(now.Sub(timeOf(c.UnofferedSince)))
	case p.Phase == delayed && s.HistoryBytes > longHistory:
		return r.Delay
	}
	return 0
}
