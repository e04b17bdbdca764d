package step

import (
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// expired stands for the verdict of a wait whose deadline has passed.
const expired flow.Verdict = "expired"

// minReminder keeps reminders from taking all of a scheduler's time.
const minReminder = 10 * time.Millisecond

// deadline is nil for a node that has none.
func (st *stepper) deadline(p *path, node *graph.Node) (*time.Time, *flow.Failure) {
	if node.Deadline == nil {
		return nil, nil
	}
	due, failure := st.dueAfter(p, "deadline: after", node.Deadline.After)
	return &due, failure
}

// nextReminder counts from now, so reminders that were missed make just one.
func (st *stepper) nextReminder(p *path, spec *graph.ApprovalSpec) (*time.Time, *flow.Failure) {
	if spec.RemindEvery == nil {
		return nil, nil
	}
	due, failure := st.dueAfter(p, "remind: every", spec.RemindEvery)
	if failure != nil {
		return nil, failure
	}
	if soonest := st.after(minReminder); due.Before(soonest) {
		due = soonest
	}
	return &due, nil
}

// nextAlarm is when an approval's one timer is next needed, or nil.
func nextAlarm(r *flow.Request) (first *time.Time) {
	times := []*time.Time{r.Deadline, r.RemindAt}
	if len(r.Escalations) > 0 {
		times = append(times, &r.Escalations[0].At)
	}
	for _, t := range times {
		if t != nil && (first == nil || t.Before(*first)) {
			first = t
		}
	}
	return first
}

// wait emits an event about a wait for outside input, with a timer if it has Due.
func (st *stepper) wait(p *path, e flow.Event) {
	if e.Due == nil {
		st.emitOn(p, e)
	} else {
		st.dispatch(p, e)
	}
}

// fireWaitTimer handles the timer of a wait.
func (st *stepper) fireWaitTimer(p *path) {
	passed := flow.Event{Type: flow.DeadlinePassed, Actor: flow.System}
	if p.Phase == listening {
		st.emitOn(p, passed)
		st.complete(p, outcome{result: orNull(nil), verdict: expired})
		return
	}
	a := st.approval(p.Approval)
	if a.Deadline == nil || st.now.Before(*a.Deadline) {
		st.escalateAndRemind(p, a)
		return
	}
	passed.ID = approvalID(st.ID, a.Seq)
	st.emitOn(p, passed)
	st.tell(a, flow.Notification{Type: flow.NotifyExpired, To: st.toStarter(), Actor: flow.System})
	st.complete(p, outcome{result: orNull(nil), verdict: expired})
}

// escalateAndRemind applies every escalation that is due, and reminds if it is time to.
func (st *stepper) escalateAndRemind(p *path, a *approval) {
	next, change, waiting := a.Request, &flow.Change{}, a.waitingFor()
	var added []string
	for ; len(next.Escalations) > 0 && !st.now.Before(next.Escalations[0].At); change.Rungs++ {
		added, next.Escalations = addNew(added, next.Escalations[0].Assignees...), next.Escalations[1:]
	}
	reminds := a.RemindAt != nil && !st.now.Before(*a.RemindAt)
	if reminds && st.HistoryBytes > MaxHistoryBytes/2 { // waiting must not fail the run
		next.RemindAt = nil
		st.emitOn(p, flow.Event{Type: flow.RunFlagged, Error: &flow.Failure{
			Kind: flow.FailureLimit, Message: "this is the last reminder, as the run has used half of its history",
		}})
	} else if reminds {
		// Only a fork's variables can break it after the request. Reminders then stop.
		next.RemindAt, _ = st.nextReminder(p, st.node(p).Approval)
	}
	change.Remind = next.RemindAt
	e := flow.Event{Type: flow.ApprovalReminded, ID: approvalID(st.ID, a.Seq), Actor: flow.System, Change: change, Due: nextAlarm(&next)}
	if change.Rungs > 0 {
		e.Type = flow.ApprovalEscalated
	}
	st.wait(p, e)
	st.tell(a, flow.Notification{Type: flow.NotifyEscalated, To: added})
	if reminds {
		st.tell(a, flow.Notification{Type: flow.NotifyReminder, To: waiting})
	}
}
