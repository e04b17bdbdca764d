package step

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

// Withdraw cancels a run for its requester, as long as a decision is still to
// come. Withdrawing it again does nothing.
type Withdraw struct {
	Actor   flow.Actor
	Comment string
	// Below says that a run below this one has just been withdrawn. This one then ends
	// at once, and does not wait for that one's compensations.
	Below bool
}

const withdrawn = "withdrawn by its requester"

func (in Withdraw) take(st *stepper) error {
	if err := st.requireStarter(in.Actor, "withdraw"); err != nil || st.wasWithdrawn() {
		return err
	}
	if err := cmp.Or(st.requireUnfinished(), checkComment(in.Comment)); err != nil {
		return err
	}
	if !in.Below && !st.awaitsDecision() {
		return fmt.Errorf("%w: run %q waits for no approval, so it cannot be withdrawn", flow.ErrConflict, st.ID)
	}
	st.withdraw(withdrawal{in.Actor.Name, in.Comment})
	return nil
}

// Runs is how a runtime reaches a run and those below it.
type Runs interface {
	Command(id string, in Input) error
	WaitingOn(id string) ([]flow.Wait, error)
}

// Through withdraws a run whose approval may be that of a run below it. The race
// with the last decision is then settled in that run.
func (in Withdraw) Through(runs Runs, id string) error {
	refusal := runs.Command(id, in)
	if !errors.Is(refusal, flow.ErrConflict) {
		return refusal
	}
	waits, err := runs.WaitingOn(id)
	for _, wait := range waits {
		if wait.Kind != flow.WaitChild {
			continue
		}
		switch err := in.Through(runs, wait.ID); {
		case err == nil:
			in.Below = true
			return runs.Command(id, in)
		case !errors.Is(err, flow.ErrConflict) && !errors.Is(err, flow.ErrNotFound):
			return err
		}
	}
	return cmp.Or(err, refusal)
}

func (st *stepper) withdraw(w withdrawal) {
	st.end(flow.Event{Status: flow.Cancelled, Actor: w.Actor, Comment: w.Comment, Message: withdrawn})
}

func (st *stepper) awaitsDecision() (awaits bool) {
	st.walk(st.path(mainPath), func(p *path) {
		node := st.node(p)
		decided := p.Phase == stopped || p.Incident != nil && p.Incident.Result != nil
		awaits = awaits || p.Phase == returned || node != nil && node.Type == graph.Approval && !decided
	})
	return awaits
}

func (h *Head) wasWithdrawn() bool {
	return h.Final == flow.Cancelled && h.Message == withdrawn ||
		h.Closing != nil && h.Closing.Status == flow.Cancelled && h.Closing.Message == withdrawn
}
