package inproc

import (
	"slices"

	"github.com/stride/stride/internal/step"
)

// step applies an input, and carries out the plan. family.conclude must follow.
func (r *Run) step(in step.Input) error {
	now := r.family.clock.now()
	scratch := step.Borrow()
	defer scratch.Return()
	plan, err := scratch.Step(r.graph, &r.state, in, now)
	if err != nil {
		return err
	}
	r.history.add(r.graph, plan.Events)
	for _, id := range plan.Revoked {
		if j := r.jobs.get(id.Path); j != nil && j.TaskID == id {
			j.revoke()
		}
	}
	for _, id := range plan.Recalled {
		r.recall(id)
	}
	if !r.family.closed {
		r.accept(plan.Tasks, now)
	}
	for _, mail := range plan.Mail {
		if to := r.family.find(mail.To); to != nil {
			to.inbox = append(to.inbox, mail.Report)
			to.post()
		}
	}
	if r.release != nil && !r.awaits(r.release.Superstep) {
		r.post()
	}
	return nil
}

// recall reports a task as lost, unless its call has begun.
func (r *Run) recall(id step.TaskID) {
	if j := r.jobs.get(id.Path); j != nil && j.TaskID == id {
		if j.phase == underWay {
			return
		}
		j.revoke()
	} else if !r.family.closed || slices.ContainsFunc(r.inbox, func(report step.Report) bool { return report.TaskID == id }) {
		return // it has finished; only a closed family has tasks with neither job nor report
	}
	r.inbox = append(r.inbox, step.Report{TaskID: id, Lost: true})
	r.post()
}

// mustStep is for the inputs that Step never refuses.
func (r *Run) mustStep(in step.Input) {
	if err := r.step(in); err != nil {
		panic(err) // only a stored state can fail to load
	}
}

// awaits reports whether a superstep is the open one.
func (r *Run) awaits(superstep int) bool { return r.state.Open && r.state.Superstep == superstep }

// receive holds the report of a member of the open superstep for the others, and
// has any other applied at once.
func (r *Run) receive(j *job, report *step.Report) {
	f := r.family
	if report.Waits(&j.Task) && !f.closed {
		now := f.clock.now()
		if due, _ := r.state.StillWaits(&j.Task, report, now); !due.IsZero() { // only a stored state can fail to load
			again := []step.Task{j.Task}
			again[0].Due = due
			r.accept(again, now)
			return
		}
	}
	r.inbox = append(r.inbox, *report)
	if f.lockstep || f.closed || j.Races || !r.awaits(j.Superstep) || len(r.inbox) >= r.state.Members {
		r.post()
	} else {
		r.armRelease()
	}
}

// armRelease bounds the wait for the open superstep's members.
func (r *Run) armRelease() {
	if f := r.family; r.release == nil {
		r.release = r.newJob(&step.Task{Superstep: r.state.Superstep}, releaseJob)
		f.schedule(r.release, f.clock.now().Add(step.ReleaseAfter))
	}
}

// post has the inbox applied when the family concludes.
func (r *Run) post() {
	if !r.posted {
		r.posted = true
		r.family.posted = append(r.family.posted, r)
	}
}

func (r *Run) applyInbox() {
	if r.release != nil {
		r.release.revoke()
		r.release = nil
	}
	r.posted = false
	n := len(r.inbox) // the step may mail back what it has no room for
	r.mustStep(&r.inbox)
	r.inbox = slices.Delete(r.inbox, 0, n)
}

// startChild starts a task's child run, unless a resumed run has it already.
func (r *Run) startChild(task *step.Task) error {
	f := r.family
	if f.find(task.Child.ID) != nil {
		return nil
	}
	g, err := f.workflow.graphOf(task.Child.Workflow)
	if err != nil {
		return err
	}
	child, start := &Run{family: f, graph: g, depth: r.depth + 1}, task.StartChild()
	start.Version = version
	if err := child.step(start); err != nil {
		return err
	}
	f.adopt(child)
	return nil
}
