package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// handleNode makes the call of a node's task, if it has one, and reports.
func (s *Server) handleNode(ctx context.Context, t *asynq.Task, taken any) error {
	var task store.Payload
	if err := jsonx.Unmarshal(t.Payload(), &task); err != nil || task.Run == "" {
		return dead(fmt.Errorf("the payload is not that of a %q task", t.Type()))
	}
	if task.Call != nil && s.Executor == nil {
		return dead(errors.New("a scheduler runs no actions"))
	}
	task.Trace = t.Headers()[queue.TraceHeader]
	claim, state, err := s.Claimed(s.alive, &task, taken)
	if err != nil {
		return err
	}

	report := step.Report{TaskID: task.TaskID, Held: claim.Held}
	switch {
	case claim.Held:
	case claim.Abandoned:
		report = step.Abandoned(task.TaskID, task.Node)
	case task.Child != nil:
		return s.startChild(&claim, &task)
	case task.Call != nil:
		emitter := emitter{server: s, run: task.Run, task: task.TaskID}
		report = s.Executor.RunTask(ctx, task.Workflow, task.Run, &task.Task, emitter.emit)
		if emitter.finish() {
			state = nil // its outputs have moved the run on
		}
	}
	return s.report(&claim, state, &report)
}

// startChild creates the child in the commit that uses up the parent's task, so
// a parent that has revoked the task gets no child.
func (s *Server) startChild(claim *store.Claim, task *store.Payload) error {
	in := task.StartChild()
	in.Trace = task.Trace
	err := queue.Persist(s.alive, func() error {
		_, err := s.create(s.alive, task.Child.Workflow, in, store.Commit{Claim: claim})
		return err
	})
	if refused(err) {
		return s.report(claim, nil, new(task.ChildRefused(err)))
	}
	return err
}

// report commits the task's step itself if it can. Whatever stands in the way,
// the mailbox takes the report unless it is in already.
func (s *Server) report(claim *store.Claim, state *step.State, r *step.Report) error {
	if state != nil && state.Engine == step.Engine &&
		s.step(s.alive, step.Reports{*r}, store.Commit{State: state, Claim: claim}) == nil {
		return nil
	}
	return queue.Persist(s.alive, func() error { return s.Post(s.alive, claim, r) })
}

// handleDrain applies the reports in a run's mailbox as one step.
func (s *Server) handleDrain(ctx context.Context, t *asynq.Task) error {
	var subject store.Subject
	if err := jsonx.Unmarshal(t.Payload(), &subject); err != nil {
		return dead(fmt.Errorf("the payload is not that of a %q task", t.Type()))
	}
	id, _ := asynq.GetTaskID(ctx)
	loading := store.Loading{Run: subject.Run, Token: s.Token(), Drain: id}
	return queue.Persist(s.alive, func() error {
		return s.update(s.alive, loading, func(state *step.State, reports step.Reports) error {
			return s.step(s.alive, reports, store.Commit{State: state, Token: loading.Token, Drain: id, Drained: len(reports)})
		})
	})
}
