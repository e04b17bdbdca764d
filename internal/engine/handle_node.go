package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// keepFor is how long one worker goes on with a run's next nodes, ahead of the
// tasks that wait in the queue.
const keepFor = 200 * time.Millisecond

// job is a node's task in a handler's hands.
type job struct {
	store.Kept
	dequeued time.Time // of the first task in a row of kept ones
	// unheard is the claim on the next task, if the commit that was to keep it failed.
	unheard *store.Claim
}

func (s *Server) openJob(t *asynq.Task, slot *asynqx.Slot) (j *job, err error) {
	if j, ok := slot.Taken.(*job); ok {
		return j, nil
	}
	j = &job{dequeued: time.Now()}
	if err := jsonx.Unmarshal(t.Payload(), &j.Task); err != nil || j.Task.Run == "" {
		return nil, dead(fmt.Errorf("the payload is not that of a %q task", t.Type()))
	}
	if j.Task.Call != nil && s.Executor == nil {
		return nil, dead(errors.New("a scheduler runs no actions"))
	}
	j.Task.Trace = t.Headers()[asynqx.TraceHeader]
	j.Claim, j.State, err = s.Store.Tasks.Claimed(s.alive, &j.Task, slot.Taken)
	return j, err
}

// handleNode makes the call of a node's task, if it has one, and reports.
func (s *Server) handleNode(ctx context.Context, t *asynq.Task, slot *asynqx.Slot) error {
	j, err := s.openJob(t, slot)
	if err != nil {
		return err
	}
	task := &j.Task
	report := step.Report{TaskID: task.TaskID, Held: j.Claim.Held}
	switch {
	case j.Claim.Held:
	case j.Claim.Abandoned:
		report = step.Abandoned(task.TaskID, task.Node)
	case task.Child != nil:
		return s.startChild(&j.Claim, task)
	case task.Call != nil:
		if report = s.call(ctx, j); report.Waits(&task.Task) && s.putBack(j, &report) {
			slot.Rescheduled(ctx)
			return nil
		}
	case task.NotBefore != 0: // someone may have run it early, in the monitor
		report.Lost = !s.Store.PartitionOf(task.Run).HasCome(ctx, time.UnixMilli(task.NotBefore))
	}
	// Whatever keeps the step from being taken here, the mailbox takes the report
	// unless it is in already.
	if j.State == nil || j.State.Engine != step.Engine || s.stepInline(j, slot, report) != nil {
		err = s.post(&j.Claim, &report)
	}
	if errors.Is(err, store.ErrStale) && j.unheard != nil { // Redis may have made that commit after all
		err = s.post(j.unheard, &step.Report{TaskID: j.unheard.TaskID, Lost: true})
	}
	if c := task.Call; err == nil && c != nil && c.Blocks && report.Failure != nil && (report.Permanent || c.Attempt >= c.Attempts) && !report.Parks(c.Attempts) {
		return dead(errors.New(report.Failure.Message)) // so that the monitor shows it
	}
	return err
}

func (s *Server) call(ctx context.Context, j *job) step.Report {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer s.Store.Watches.OnRevoke(&j.Claim, func() { stop(&exec.Revoked{Abandon: s.alive.Done()}) })()
	if redisx.Retry(ctx, func() error { return s.Store.Tasks.ConfirmClaim(ctx, &j.Claim) }) != nil {
		return step.Report{TaskID: j.Task.TaskID, Lost: true} // which is dropped if the claim is gone
	}
	emitter := emitter{server: s, run: j.Task.Run, task: j.Task.TaskID}
	report := s.Executor.RunTask(ctx, j.Task.Workflow, j.Task.Run, &j.Task.Task, emitter.emit)
	if emitter.finish() {
		j.State = nil // its outputs have moved the run on
	}
	return report
}

// putBackTries is how many races putBack may lose. A report costs only an event.
const putBackTries = 5

// putBack delays a task whose wait the history need not hear of, or returns false.
func (s *Server) putBack(j *job, r *step.Report) bool {
	claim := &j.Claim
	for range putBackTries {
		var due time.Time
		state, _, err := s.Store.Runs.Load(s.alive, store.Loading{Run: claim.Run, Hints: []string{step.PathField(r.Path)}})
		if err == nil {
			due, err = state.StillWaits(&j.Task.Task, r, s.Store.PartitionOf(claim.Run).Now(s.alive))
		}
		if !due.IsZero() {
			err = s.Store.Tasks.PutBack(s.alive, claim, &state.Head, due)
		}
		if !errors.Is(err, store.ErrRace) {
			return err == nil && !due.IsZero()
		}
	}
	return false
}

// stepInline commits the step that follows a task. If that makes one task ready
// which this server can run, it keeps the task.
func (s *Server) stepInline(j *job, slot *asynqx.Slot, report step.Report) (err error) {
	c := store.Commit{State: j.State, Claim: &j.Claim}
	scratch := step.Borrow()
	defer scratch.Return()
	if c.Plan, err = s.plan(s.alive, scratch, j.State, step.Reports{report}); err != nil {
		return err
	}
	passed := keepable(&j.State.Head, c.Plan) && time.Since(j.dequeued) < keepFor &&
		slot.PassTo(store.QueueOf(&c.Plan.Tasks[0]), func() (string, []byte, any) {
			next := &job{dequeued: j.dequeued}
			c.Keep = &next.Kept
			if err = s.Commit(s.alive, c); err != nil {
				j.unheard = &next.Claim
			}
			return next.ID, next.Message, next
		})
	if !passed {
		err = s.Commit(s.alive, c)
	}
	return err
}

// keepable leaves to the dequeue every task that it might refuse: those of
// paused runs and of children.
func keepable(h *step.Head, plan *step.Plan) bool {
	return len(plan.Tasks) == 1 && plan.Tasks[0].Alone && plan.Tasks[0].Due.IsZero() && !h.Paused && h.Parent == ""
}

// startChild creates the child in the commit that uses up the parent's task, so
// a parent that has revoked the task gets no child.
func (s *Server) startChild(claim *store.Claim, task *store.Payload) error {
	in := task.StartChild()
	in.Trace = task.Trace
	err := redisx.Retry(s.alive, func() error {
		_, err := s.create(s.alive, task.Child.Workflow, in, store.Commit{Claim: claim})
		return err
	})
	if errors.Is(err, store.ErrRace) {
		return s.startArchivedChild(claim, task)
	} else if refused(err) {
		return s.post(claim, new(task.ChildRefused(err)))
	}
	return err
}

func (s *Server) post(claim *store.Claim, r *step.Report) error {
	return redisx.Retry(s.alive, func() error { return s.Store.Tasks.Post(s.alive, claim, r) })
}

// handleDrain applies the reports in a run's mailbox as one step.
func (s *Server) handleDrain(ctx context.Context, t *asynq.Task) error {
	var subject store.Subject
	if err := jsonx.Unmarshal(t.Payload(), &subject); err != nil {
		return dead(fmt.Errorf("the payload is not that of a %q task", t.Type()))
	}
	id, _ := asynq.GetTaskID(ctx)
	loading := store.Loading{Run: subject.Run, Token: s.Store.Token(), Drain: id}
	return redisx.Retry(s.alive, func() error {
		return s.update(s.alive, loading, func(state *step.State, reports step.Reports) error {
			return s.step(s.alive, reports, store.Commit{State: state, Token: loading.Token, Drain: id, Drained: len(reports)})
		})
	})
}
