package store

import (
	"context"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
)

// LocateTasks fills in the Queue and Running of a run's waits. A claim is no
// event, so the run's state cannot tell these.
func (s *Tasks) LocateTasks(ctx context.Context, run *flow.Run) error {
	hasTask := func(w flow.Wait) bool { return w.Kind == flow.WaitTask || w.Kind == flow.WaitRetry }
	if !slices.ContainsFunc(run.WaitingOn, hasTask) {
		return nil
	}
	tasks, err := s.conn.Pool.HGetAll(ctx, tasksKey(s.conn.PartitionOf(run.ID), run.ID)).Result()
	entries, latest := map[int]string{}, map[int]int{} // by path; revoked calls and notifications may share one
	for field, entry := range tasks {
		if id, err := parseTaskField(field); err == nil && id.Dispatch > latest[id.Path] && id.Dispatch <= run.Seq {
			entries[id.Path], latest[id.Path] = entry, id.Dispatch
		}
	}
	for i := range run.WaitingOn {
		if w := &run.WaitingOn[i]; hasTask(*w) {
			_, place, _ := strings.Cut(entries[w.Branch], ":")
			w.Queue, _, w.Running = strings.Cut(place, " ")
		}
	}
	return err
}
