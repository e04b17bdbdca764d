package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// One scheduler checks on at most 1,000 runs a second in a partition, whatever the backlog.
const (
	repairEvery = 250 * time.Millisecond
	repairBatch = 250
)

func (e *Engine) repairDue(ctx context.Context, p *redisx.Partition, log *slog.Logger) error {
	runs, err := e.Store.Tasks.DueChecks(ctx, p, repairBatch)
	for _, run := range runs {
		if err = errors.Join(err, e.Repair(ctx, run, log)); redisx.Transient(err) {
			break
		}
	}
	return err
}

// Repair reports each task of a run that Asynq will never deliver, so that the
// next step issues it again.
func (e *Engine) Repair(ctx context.Context, run string, log *slog.Logger) error {
	claims, err := e.Store.Tasks.LostTasks(ctx, run)
	if len(claims) > 0 {
		e.runLog(ctx, log, run).Warn("reissuing tasks that are no longer in Asynq", "tasks", len(claims))
	}
	for _, claim := range claims {
		report := step.Report{TaskID: claim.TaskID, Lost: true}
		if claim.Abandoned {
			report = step.Abandoned(claim.TaskID, "")
		}
		if err := e.Store.Tasks.Post(ctx, &claim, &report); err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return err
}
