package inproc

import (
	"context"
	"iter"
	"time"

	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step"
)

// job is a task on its way to being reported on, or a chore of the driver's own.
type job struct {
	step.Task
	run   *Run
	kind  jobKind
	phase jobPhase
	live  bool // it counts in family.live

	cancel context.CancelCauseFunc // of a call under way
	timer  *timer                  // while it sleeps
	held   *held                   // in Lockstep, once it has begun
}

type jobKind uint8

const (
	taskJob     jobKind = iota
	deadlineJob         // a task that does not keep Run from returning
	noticeJob           // the first attempt at a notice, which keeps even an ended run's Run
	resendJob           // a later one, which does not
	releaseJob          // ends the wait for a superstep's members
	backlogJob          // starts what one plan had no room for
)

type jobPhase uint8

const (
	sleeping jobPhase = iota
	ready
	queued // for its object, or for room in the pool
	underWay
	over
)

func (r *Run) newJob(task *step.Task, kind jobKind) *job {
	j := r.family.spare
	if r.family.spare = nil; j == nil {
		j = new(job)
	}
	*j = job{Task: *task, run: r, kind: kind}
	j.setLive(kind != deadlineJob && kind != resendJob)
	return j
}

func (j *job) setLive(live bool) {
	if live && !j.live {
		j.run.family.live++
	} else if j.live && !live {
		j.run.family.live--
	}
	j.live = live
}

// accept takes on the tasks of a plan that was made at the given time.
func (r *Run) accept(tasks []step.Task, now time.Time) {
	for i := range tasks {
		task := &tasks[i]
		j := r.newJob(task, r.kindOf(task))
		r.jobs.set(j.slot(), j)
		if task.Notice {
			r.family.notices++
		}
		if j.kind == noticeJob {
			r.family.untried++
		}
		if task.Due.IsZero() {
			j.makeReady()
		} else {
			r.family.delay(j, now)
		}
	}
	switch {
	case !r.state.HasWork() || r.backlogged:
	case r.state.Members > 0 && !r.family.lockstep:
		r.armRelease() // the step on their reports starts more, and keeps reports in batches
	default:
		r.backlogged = true
		r.newJob(&step.Task{}, backlogJob).makeReady()
	}
}

func (r *Run) kindOf(task *step.Task) jobKind {
	switch {
	case task.Notice && task.Due.IsZero():
		return noticeJob
	case task.Notice:
		return resendJob
	case task.Type == graph.Timer && r.graph.Node(task.Node).Timer == nil:
		return deadlineJob
	default:
		return taskJob
	}
}

func (j *job) makeReady() {
	j.phase = ready
	j.setLive(j.kind != resendJob || j.run.family.lockstep) // a round waits for all its calls
	j.run.family.ready = append(j.run.family.ready, j)
}

// begin does a job that takes no time, and queues any other. It returns true if
// the job is alone and the caller is to make its call.
func (j *job) begin(alone bool) bool {
	r, f := j.run, j.run.family
	if f.lockstep {
		j.held = &held{}
		f.round = append(f.round, j)
	}
	switch {
	case j.kind == releaseJob, j.kind == backlogJob:
		j.finish(nil)
	case j.Child != nil:
		if err := r.startChild(&j.Task); err != nil {
			j.finish(new(j.ChildRefused(err)))
		} else {
			j.end()
		}
	case j.Call == nil:
		j.finish(j.done())
	case exec.Instant(j.Call.Action):
		j.finish(new(f.executor.RunTask(f.values, r.state.Workflow, r.state.ID, &j.Task, nil)))
	default:
		return j.enqueue(alone)
	}
	return false
}

// done is the report on a task that has no call.
func (j *job) done() *step.Report { return &step.Report{TaskID: j.TaskID, Node: j.Node} }

// finish hands in a job's report. A chore has none.
func (j *job) finish(report *step.Report) {
	j.end()
	if j.held != nil {
		j.held.finished = true
		if report != nil {
			j.held.report = *report
		}
		return
	}
	j.deliver(report)
}

func (j *job) deliver(report *step.Report) {
	switch j.kind {
	case backlogJob:
		j.run.backlogged = false
		j.run.post()
	case releaseJob:
		j.run.post()
	case noticeJob:
		j.run.family.untried--
		j.run.receive(j, report)
	default:
		j.run.receive(j, report)
	}
}

func (j *job) end() {
	if j.Notice && j.phase != over {
		j.run.family.notices--
	}
	j.phase = over
	j.setLive(false)
	j.run.jobs.remove(j)
}

// revoke keeps a job from starting. A call under way is asked to stop, and will
// still be reported on.
func (j *job) revoke() {
	f := j.run.family
	switch j.phase {
	case sleeping:
		f.clock.remove(j.timer)
	case queued:
		j.countCall(-1)
	case underWay:
		if f.abandon == nil && !f.closed {
			f.abandon = make(chan struct{})
		}
		j.cancel(&exec.Revoked{Abandon: f.abandon})
	case ready, over:
	}
	j.end()
}

// slot is the job's path or, for a notice, a number that no path has.
func (j *job) slot() int {
	if j.Notice {
		return -j.Dispatch
	}
	return j.Path
}

// jobTable holds one job a slot. A run with no branches or notices needs no map.
type jobTable struct {
	main     *job
	branches map[int]*job
}

func (t *jobTable) get(path int) *job {
	if path == 0 {
		return t.main
	}
	return t.branches[path]
}

func (t *jobTable) set(path int, j *job) {
	switch {
	case path == 0:
		t.main = j
	case t.branches == nil:
		t.branches = map[int]*job{path: j}
	default:
		t.branches[path] = j
	}
}

func (t *jobTable) remove(j *job) {
	if t.main == j {
		t.main = nil
	} else if t.branches[j.slot()] == j {
		delete(t.branches, j.slot())
	}
}

func (t *jobTable) all() iter.Seq[*job] {
	return func(yield func(*job) bool) {
		if t.main != nil && !yield(t.main) {
			return
		}
		for _, j := range t.branches {
			if !yield(j) {
				return
			}
		}
	}
}
