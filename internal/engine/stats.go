package engine

import (
	"context"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// asideTimeout bounds a write that no run depends on.
const asideTimeout = time.Second

// sampleLevels leaves an idle installation's slots unwritten.
func (e *Engine) sampleLevels(ctx context.Context) error {
	levels, err := e.levels(ctx)
	if err != nil || levels == (store.Activity{}) {
		return err
	}
	return e.Store.Stats.SetLevels(ctx, levels)
}

func (e *Engine) levels(ctx context.Context) (levels store.Activity, err error) {
	depths, err := asynqx.Depths(ctx, e.Store.Redis)
	if err != nil {
		return levels, err
	}
	for _, d := range depths {
		levels.Pending += d.Pending
	}
	levels.OpenApprovals, err = e.Store.Lists.ListSize(ctx, step.OpenApprovals)
	return levels, err
}

const maxSamples = 120

// Stats returns the activity of a span of time that ends now.
func (e *Engine) Stats(ctx context.Context, span time.Duration) (flow.Stats, error) {
	perStep := int((span-1)/(maxSamples*store.SlotLength)) + 1
	length := time.Duration(perStep) * store.SlotLength
	stats := flow.Stats{StepSeconds: int(length.Seconds()), Items: make([]flow.Sample, span/length)}
	from := e.Store.Now(ctx).UTC().Truncate(length).Add(-time.Duration(len(stats.Items)-1) * length)
	slots, err := e.Store.Stats.Slots(ctx, from, len(stats.Items)*perStep)
	if err != nil {
		return stats, err
	}
	for i := range stats.Items {
		stats.Items[i] = sampleOf(from.Add(time.Duration(i)*length), slots[i*perStep:][:perStep])
	}
	now, err := e.levels(ctx) // the last step may not have been sampled yet
	last := &stats.Items[len(stats.Items)-1]
	last.Pending, last.ApprovalsOpen = max(last.Pending, now.Pending), max(last.ApprovalsOpen, now.OpenApprovals)
	return stats, err
}

func sampleOf(at time.Time, slots []store.Activity) flow.Sample {
	s, waitedMillis := flow.Sample{At: at}, int64(0)
	for _, slot := range slots {
		s.Started, s.Ended, s.ApprovalsDecided = s.Started+slot.Started, s.Ended+slot.Ended, s.ApprovalsDecided+slot.Decided
		s.Pending, s.ApprovalsOpen = max(s.Pending, slot.Pending), max(s.ApprovalsOpen, slot.OpenApprovals)
		waitedMillis += slot.WaitedMillis
	}
	s.ApprovalWaitSeconds = float64(waitedMillis) / 1000 / float64(max(s.ApprovalsDecided, 1))
	return s
}
