package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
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
		st.plan.Tasks[len(st.plan.Tasks)-1].Due = st.after(unofferedDelay(st.at.Sub(timeOf(p.Since))))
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
func (s *State) StillWaits(r *Report, now time.Time) (due time.Time, err error) {
	defer s.guard(&err)
	if delay := s.unrecordedDelay(r, now); delay > 0 {
		due = roundUp(now.Add(delay))
	}
	return due, nil
}

func (s *State) unrecordedDelay(r *Report, now time.Time) time.Duration {
	switch p, long := s.path(r.Path), s.HistoryBytes > longHistory; {
	case p == nil || p.Dispatch != r.Dispatch:
		n := s.notices.get(s.stored, noticeKey(r.Dispatch))
		if n != nil && n.Seq != r.Dispatch && r.Unoffered && now.Sub(timeOf(n.Since)) < maxChannelWait {
			return unofferedDelay(now.Sub(timeOf(n.Since)))
		}
	case p.Phase != delayed:
	case r.Unoffered && (p.Reason == r.Reason || long):
		return unofferedDelay(now.Sub(timeOf(p.Since)))
	case long:
		return r.Delay
	}
	return 0
}
