package step

import (
	"strconv"

	"github.com/stride/stride/flow"
)

// Parks reports whether a call is to wait for its dependency, at no cost in
// attempts. One that may be made only once is never made again.
func (r *Report) Parks(attempts int) bool {
	if r.Failure != nil {
		return r.FreeAttempt && attempts > 1
	}
	return r.Parked != ""
}

// park issues p's call again. The event of a parked call has no Due: its task's
// is only a last resort, and one that is lost is reissued at once.
func (st *stepper) park(p *path, r *Report) {
	e := flow.Event{Type: flow.NodePostponed, Name: r.Parked, Message: r.Reason}
	if r.Failure != nil { // a probe may repeat it for days
		e.Error = new(withoutBody(*r.Failure))
	}
	if r.Parked == "" {
		e.Due = new(st.after(r.Delay))
	}
	if st.dispatch(p, e); r.Parked != "" && p.Phase == delayed {
		st.lineUp(&st.plan.Tasks[len(st.plan.Tasks)-1], r, p.Since)
	}
}

func (st *stepper) parkNotice(n *notice, r *Report) {
	st.emit(flow.Event{Type: flow.NotificationPostponed, Node: n.Node, ID: strconv.Itoa(r.Dispatch), Name: r.Parked, Message: r.Reason})
	task := st.planNotice(st.Seq)
	task.Call.Reason = r.Reason
	st.lineUp(task, r, n.Since)
}

func (st *stepper) lineUp(t *Task, r *Report, since int64) {
	t.Due, t.Call.Parked, t.Call.Since = st.after(r.Delay), r.Parked, since
}
