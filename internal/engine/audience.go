package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

const inputsPage = 1000

// Audience returns what a person may read of a run as it stands.
func (e *Engine) Audience(ctx context.Context, id string, person flow.Actor) (*step.Audience, error) {
	principals, err := e.Store.Auth.Principals(ctx, person.Name)
	if err != nil {
		return nil, err
	}
	state, err := e.Store.Runs.Read(ctx, id)
	if err != nil {
		return nil, err
	}
	g, err := e.graphOf(ctx, &state.Head)
	if err != nil {
		return nil, err
	}
	requester, err := e.requests(ctx, &state.Head, person.Name)
	if err != nil {
		return nil, err
	}
	a, err := state.Audience(g, step.Who{Actor: person, Principals: principals}, requester)
	if err != nil || !a.NeedsInput() {
		return a, err
	}
	for after, last := 0, state.LastInput(); after < last; after += inputsPage {
		events, err := e.Store.Runs.Events(ctx, id, after, min(inputsPage, last-after))
		if err != nil {
			return nil, err
		}
		for i := range events {
			a.TakeEvent(&events[i])
		}
	}
	return a, nil
}

// requests reports whether a run's input is this person's. A child has its parent's
// starter, but an input that is made of its parent's variables, and so have its forks.
func (e *Engine) requests(ctx context.Context, h *step.Head, person string) (bool, error) {
	if person == "" || person != h.Starter || h.Parent != "" {
		return false, nil
	}
	for source, seen := h.ForkOf, map[string]bool{}; source != ""; {
		if strings.Contains(source, step.IDSeparator) || seen[source] { // an ID can be used again once its run has expired
			return false, nil
		}
		state, err := e.Store.Runs.Read(ctx, source)
		if errors.Is(err, flow.ErrNotFound) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		seen[source], source = true, state.ForkOf
	}
	return true, nil
}

// PublicSummaries leaves out of a list of runs the messages that may hold variables.
func (e *Engine) PublicSummaries(ctx context.Context, runs []flow.RunSummary) error {
	var parts []store.Part
	var ended []*flow.RunSummary
	for i := range runs {
		if runs[i].Message != "" {
			parts, ended = append(parts, store.Part{Run: runs[i].ID}), append(ended, &runs[i])
		}
	}
	states, err := e.Store.Archive.FindParts(ctx, parts)
	if err != nil {
		return err
	}
	for i, state := range states {
		if state == nil {
			ended[i].Message = ""
			continue
		}
		g, err := e.graphOf(ctx, &state.Head)
		if err != nil {
			return err
		}
		*ended[i] = step.PublicSummary(g, *ended[i])
	}
	return nil
}
