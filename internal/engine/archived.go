package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

// orArchived takes the outcome of a command and, if its run was not found as it
// is archived, gives the answer that the run would have given in Redis.
func (e *Engine) orArchived(ctx context.Context, run string, in step.Input, outcome error) error {
	if !errors.Is(outcome, flow.ErrNotFound) {
		return outcome
	}
	state, err := e.Store.Archive.ReadArchived(ctx, run)
	if errors.Is(err, flow.ErrNotFound) {
		return outcome
	} else if err != nil {
		return err
	}
	plan, err := e.plan(ctx, new(step.Scratch), state, in)
	if err == nil && len(plan.Events) > 0 {
		err = fmt.Errorf("%w: run %q has ended, and is archived", flow.ErrConflict, run)
	}
	return err
}

// confirmExisting is Confirm for a run that may be archived, which no failover undoes.
func (e *Engine) confirmExisting(ctx context.Context, h *step.Head) error {
	err := e.Store.Runs.Confirm(ctx, h)
	if err != nil && e.Store.Archive.IsArchived(ctx, h.ID) {
		return nil
	}
	return err
}

// startArchivedChild is for a child whose start found its ID taken. A parent that was
// restored from a backup asks again for the children that have since been archived.
func (s *Server) startArchivedChild(claim *store.Claim, task *store.Payload) error {
	report, err := s.reportArchivedChild(s.alive, task)
	if err != nil {
		return err
	} else if report == nil {
		return s.startChild(claim, task)
	}
	return s.post(claim, report)
}

// reportArchivedChild returns the report for the parent, or nil if it has freed the ID.
func (e *Engine) reportArchivedChild(ctx context.Context, task *store.Payload) (*step.Report, error) {
	in := task.StartChild()
	child, err := e.Store.Archive.ReadArchived(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	parents, err := e.Store.Runs.ReadParts(ctx, []store.Part{{Run: in.Parent}})
	if err != nil {
		return nil, err
	}
	if parents[0] == nil {
		return nil, store.ErrStale
	} else if child.Started < parents[0].Started { // its parent was an earlier run, which a retention has deleted
		return nil, e.Store.Archive.Unmark(ctx, &child.Head)
	}
	err = e.checkRepeat(ctx, child, &Start{Start: tasks.Start{Workflow: task.Child.Workflow, ID: in.ID, Input: in.Input}})
	if err != nil && !errors.Is(err, flow.ErrConflict) {
		return nil, err
	}
	if err != nil || child.Nonce != in.Nonce {
		// Of this kind, it raises an incident whatever on_error says.
		return &step.Report{TaskID: task.TaskID, Node: task.Node, Failure: &flow.Failure{Kind: flow.FailureUnknown, Message: fmt.Sprintf(
			"before Redis was restored, this run had another child under the ID %q: look at that one in the archive, and then skip this node, or retry it for a new child", in.ID,
		)}}, nil
	}
	report, err := e.Store.Archive.EndReport(ctx, child)
	report.Path = task.Path
	return &report, err
}
