package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// orArchived takes the outcome of a command and, if its run was not found as it
// is archived, gives the answer that the run would have given in Redis.
func (e *Engine) orArchived(ctx context.Context, run string, in step.Input, outcome error) error {
	if !errors.Is(outcome, flow.ErrNotFound) {
		return outcome
	}
	state, err := e.ReadArchived(ctx, run)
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
	err := e.Confirm(ctx, h)
	if err != nil && e.IsArchived(ctx, h.ID) {
		return nil
	}
	return err
}
