package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
)

const (
	selectionPage = 1000
	// dryRunTries is how many runs a dry run takes a step on.
	dryRunTries = 1000
)

// StartBatch selects runs, and leaves it to schedulers to act on them. If the
// same batch exists under its ID, that is returned.
func (e *Engine) StartBatch(ctx context.Context, how *flow.Batching) (flow.Batch, error) {
	order, badOrder := wire.Batch(how)
	id, badID := wire.RunID(how.ID)
	asked, err := jsonx.Marshal(order)
	if err = cmp.Or(badOrder, badID, err); err != nil {
		return flow.Batch{}, err
	}
	b := &store.Batch{ID: id, Order: *order, Digest: step.Nonce(string(asked))}
	work, err := e.prepare(ctx, b)
	if err != nil {
		return flow.Batch{}, err
	}
	targets, err := e.selectRuns(ctx, order.Selection(0))
	if err != nil {
		return flow.Batch{}, err
	}
	if how.DryRun {
		b.ID, b.Status, b.Started, b.Total, work.dry = "", flow.BatchDryRun, e.Store.Now(ctx).UTC(), len(targets), true
		b.Progress, err = work.on(ctx, targets[:min(len(targets), dryRunTries)])
		return viewBatch(b), err
	}
	if err := e.Store.Batches.BeginBatch(ctx, b, targets); err != nil {
		return flow.Batch{}, err
	}
	stored, err := e.Store.Batches.ReadBatch(ctx, id)
	if err != nil {
		return flow.Batch{}, err
	} else if stored.Digest != b.Digest {
		return flow.Batch{}, fmt.Errorf("%w: batch %q exists, and is not this one", flow.ErrConflict, id)
	}
	return viewBatch(stored), nil
}

// Batch returns a batch as it stands.
func (e *Engine) Batch(ctx context.Context, id string) (flow.Batch, error) {
	b, err := e.Store.Batches.ReadBatch(ctx, id)
	if err != nil {
		return flow.Batch{}, err
	}
	return viewBatch(b), nil
}

// Batches returns those that are running, newest first.
func (e *Engine) Batches(ctx context.Context) ([]flow.Batch, error) {
	ids, err := e.Store.Batches.RunningBatches(ctx)
	batches := []flow.Batch{}
	for _, id := range ids {
		if b, err := e.Batch(ctx, id); err == nil {
			batches = append(batches, b)
		} else if !errors.Is(err, flow.ErrNotFound) {
			return nil, err
		}
	}
	slices.SortFunc(batches, func(a, b flow.Batch) int { return b.StartedAt.Compare(a.StartedAt) })
	return batches, err
}

func viewBatch(b *store.Batch) flow.Batch {
	o := &b.Order
	view := flow.Batch{
		ID: b.ID, Op: o.Op, Filter: o.Filter, Version: o.Version, Rate: o.Rate, Actor: o.Actor, Comment: o.Comment,
		StartedAt: b.Started, Status: b.Status, Total: b.Total, BatchProgress: b.Progress,
	}
	view.Errors = append([]flow.BatchError{}, view.Errors...)
	return view
}

// selectRuns returns each run that matches now, once, oldest first.
func (e *Engine) selectRuns(ctx context.Context, sel *step.Selection) ([]store.Target, error) {
	if sel.Workflow != "" { // a misspelt name is no empty batch
		if _, err := e.Store.Definitions.Current(ctx, sel.Workflow); err != nil {
			return nil, err
		}
	}
	if sel.ByIncident() {
		return e.selectByIncident(ctx, &sel.Filter)
	}
	var lists []string
	for _, status := range flow.Statuses() {
		if sel.Status == status || sel.Status == "" && !status.Final() {
			lists = append(lists, step.RunList(status, sel.Workflow))
		}
	}
	var targets []store.Target
	for page := (flow.Page[string]{}); ; {
		var err error
		if page, err = e.Store.Lists.List(ctx, lists, page.Next, selectionPage); err != nil {
			return nil, err
		}
		if targets, err = e.appendAdmitted(ctx, targets, sel, page.Items); err != nil || page.Next == "" {
			slices.Reverse(targets)
			return targets, err
		}
	}
}

func (e *Engine) appendAdmitted(ctx context.Context, targets []store.Target, sel *step.Selection, runs []string) ([]store.Target, error) {
	parts := make([]store.Part, len(runs))
	for i, run := range runs {
		parts[i].Run = run
	}
	states, err := e.Store.Runs.ReadParts(ctx, parts)
	for _, state := range states {
		if state != nil && sel.Admits(&state.Head) {
			targets = append(targets, store.Target{Run: state.ID, Through: state.Seq})
		}
	}
	return targets, err
}

func (e *Engine) selectByIncident(ctx context.Context, f *flow.Filter) ([]store.Target, error) {
	entries, err := e.Store.Lists.OpenIncidents(ctx, f)
	latest := map[string]*step.IncidentEntry{}
	for i := range entries {
		if entry := &entries[i]; latest[entry.Run] == nil || latest[entry.Run].Seq < entry.Seq {
			latest[entry.Run] = entry
		}
	}
	targets := make([]store.Target, 0, len(latest))
	for _, entry := range slices.SortedFunc(maps.Values(latest), func(a, b *step.IncidentEntry) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), strings.Compare(a.Run, b.Run))
	}) {
		targets = append(targets, store.Target{Run: entry.Run, Through: entry.Seq})
	}
	return targets, err
}
