package inproc

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// enqueue has a job's call made. It returns true if that is left to the caller,
// for whom it has taken room in the pool.
func (j *job) enqueue(alone bool) bool {
	f := j.run.family
	j.phase = queued
	j.countCall(1)
	f.hook()
	if o := f.objects[j.Call.Action]; o != nil && !o.take(j) {
		return false
	}
	if !f.workflow.calls.take(j) {
		return false
	}
	if !alone {
		go j.work()
	}
	return alone
}

func (j *job) countCall(change int) {
	j.run.calls += change
	j.run.family.outstanding += change
}

// work is the goroutine of a call that has room in the pool. It takes the lock.
func (j *job) work() {
	f := j.run.family
	f.mu.Lock()
	defer f.mu.Unlock()
	j.call()
	f.drive()
}

// call makes the call, unless it was revoked while it waited, and passes on its
// room in the pool and its object.
func (j *job) call() {
	f := j.run.family
	o := f.objects[j.Call.Action]
	if j.phase == queued {
		report := j.attempt(o)
		j.countCall(-1)
		j.finish(&report)
	}
	f.workflow.calls.pass()
	if o != nil {
		if next := o.pass(); next != nil && f.workflow.calls.take(next) {
			go next.work()
		}
	}
	f.conclude()
}

// attempt lets go of the lock while the action runs.
func (j *job) attempt(o *object) step.Report {
	f, workflow, run := j.run.family, j.run.state.Workflow, j.run.state.ID
	ctx, cancel := context.WithCancelCause(o.within(f.values))
	defer cancel(nil)
	j.phase, j.cancel = underWay, cancel
	f.mu.Unlock()
	defer f.mu.Lock()
	report := f.executor.RunTask(ctx, workflow, run, &j.Task, j.emit)
	if report.Unoffered { // there is no other worker to wait for
		report.Unoffered, report.Permanent = false, true
		report.Failure = &flow.Failure{Kind: flow.FailureError, Message: report.Reason}
	}
	return report
}

// emit takes the lock, and returns once the value is recorded.
func (j *job) emit(ctx context.Context, kind flow.EventType, value json.RawMessage) error {
	f := j.run.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := ctx.Err(); err != nil || j.phase != underWay {
		return err
	}
	output := step.Emitted{TaskID: j.TaskID, Type: kind, Value: value}
	if j.held != nil {
		return j.hold(output)
	}
	j.run.mustStep(step.Outputs{output})
	f.conclude()
	f.driveInBackground()
	return nil
}

// interruptCalls is for a family that closes.
func (r *Run) interruptCalls() {
	for j := range r.jobs.all() {
		if j.phase == underWay {
			j.cancel(ErrClosed)
		} else {
			j.revoke()
		}
	}
	if r.release != nil {
		r.post()
	}
}

// pool bounds the calls of a workflow's runs. Those that wait hold no goroutine,
// and are served in order.
type pool struct {
	mu      sync.Mutex
	free    int
	waiting []*job
}

// take gives the job room and returns true, or queues it.
func (p *pool) take(j *job) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free == 0 {
		p.waiting = append(p.waiting, j)
		return false
	}
	p.free--
	return true
}

// pass gives a job's room to the next.
func (p *pool) pass() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if next := shift(&p.waiting); next != nil {
		go next.work()
	} else {
		p.free++
	}
}

// shift takes the first job off a queue, or returns nil.
func shift(queue *[]*job) *job {
	if len(*queue) == 0 {
		return nil
	}
	first := (*queue)[0]
	(*queue)[0] = nil
	*queue = (*queue)[1:]
	return first
}
