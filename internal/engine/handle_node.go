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

// handleNode claims a node's task, makes its call if it has one, and reports.
func (s *Server) handleNode(ctx context.Context, t *asynq.Task) error {
	var task store.Payload
	if err := jsonx.Unmarshal(t.Payload(), &task); err != nil || task.Run == "" {
		return dead(fmt.Errorf("the payload is not that of a %q task", t.Type()))
	}
	if task.Call != nil && s.Executor == nil {
		return dead(errors.New("a scheduler runs no actions"))
	}
	task.Trace = t.Headers()[queue.TraceHeader]
	queueName, _ := asynq.GetQueueName(ctx)

	claim := s.NewClaim(&task, queueName)
	var state *step.State
	err := queue.Persist(s.alive, func() (err error) {
		state, err = s.Claim(s.alive, &claim, queueName, s.Inline && task.Alone)
		return err
	})
	if err != nil {
		return err
	}

	report := step.Report{TaskID: task.TaskID}
	if claim.Abandoned {
		report = step.Abandoned(task.TaskID, task.Node)
	} else if task.Call != nil {
		report = s.Executor.RunTask(ctx, task.Workflow, task.Run, &task.Task, nil)
	}
	return s.report(&claim, state, &report)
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
