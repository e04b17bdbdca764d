package engine

import (
	"context"
	"errors"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// Decision is an act on one of a run's approvals.
type Decision struct {
	step.Decide
	Run string
	// FindPrincipals is called only if the actor has no seat in their own name.
	FindPrincipals func() ([]step.Principal, error)
}

// Decide is Command for a decision.
func (e *Engine) Decide(ctx context.Context, d Decision) error {
	_, err := e.decide(ctx, d, false)
	return err
}

// DecideAndWait then returns the run once it has ended or needs someone.
func (e *Engine) DecideAndWait(ctx context.Context, d Decision) (flow.Run, error) {
	watch, err := e.Store.Watches.Watch(ctx, d.Run)
	if err != nil {
		return flow.Run{}, err
	}
	defer watch.Close()
	seq, err := e.decide(ctx, d, true)
	if err != nil {
		return flow.Run{}, err
	}
	return watch.Until(ctx, store.NeedsSomeone, seq)
}

// decide returns the run's seq if the commit has enlisted this process, and else 0.
func (e *Engine) decide(ctx context.Context, d Decision, watch bool) (seq int, err error) {
	c := store.Commit{Token: e.Store.Token(), Confirm: true, Watch: watch}
	loading := store.Loading{Run: d.Run, Token: c.Token, Hints: []string{step.ApprovalField(d.Approval)}}
	err = e.update(ctx, loading, func(state *step.State, _ step.Reports) (err error) {
		if !state.Seats(d.Approval, d.Name) {
			if d.Principals, err = d.FindPrincipals(); err != nil {
				return err
			}
		}
		before := state.Seq
		c.State, seq = state, 0
		// A child may need someone already, which this commit would not be told.
		if err = e.step(ctx, d.Decide, c); state.Seq > before && state.Children == 0 && store.SettledOf(&state.Head) == store.Unsettled {
			seq = state.Seq
		}
		return err
	})
	if errors.Is(err, flow.ErrNotFound) && d.Principals == nil {
		d.Principals, _ = d.FindPrincipals() // they only choose between two refusals
	}
	return seq, e.orArchived(ctx, d.Run, d.Decide, err)
}
