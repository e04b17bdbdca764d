package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/queue"
)

var (
	archiveFailureScript = script(queue.Library, "archive_failure")
	archiveHealthScript  = script(queue.Library+luaKeys, "archive_health")
)

// These are strings, each a scheduler's recent error. They expire.
const (
	archiveFailureKey  = queue.Prefix + "archive_failure"
	archiveConflictKey = queue.Prefix + "archive_conflict"
)

// archiverSilence is how long no scheduler with an archive may be heard from.
const archiverSilence = time.Minute

// ArchiveHealth is what Redis knows of the moving of finished runs, so any process can read it.
type ArchiveHealth struct {
	Bound    bool  // Redis has an archive
	Attended bool  // a live scheduler has been given one
	Backlog  int64 // finished runs in Redis
	// Held says that Redis may have been restored, and that runs wait to be checked against the archive.
	Held bool

	Failure  string // why runs could not be moved, deleted or checked just now
	Conflict string // names a run that has two histories
}

// RecordArchiveFailure has ArchiveHealth show an error for a while.
func (s *Store) RecordArchiveFailure(ctx context.Context, failure error, lasts time.Duration) error {
	key := archiveFailureKey
	if errors.Is(failure, flow.ErrConflict) {
		key = archiveConflictKey
	}
	const mostRunes = 500 // the errors of a whole batch may be joined
	message := []rune(strings.Join(strings.Fields(failure.Error()), " "))
	return archiveFailureScript.Run(ctx, s.Home(), s.Pool, []string{key}, string(message[:min(len(message), mostRunes)]), lasts.Milliseconds()).Err()
}

// ArchiveHealth does not reach the archive.
func (s *Store) ArchiveHealth(ctx context.Context) (h ArchiveHealth, err error) {
	home, err := s.Pool.MGet(ctx, ArchiveKey, archiveFailureKey, archiveConflictKey).Result()
	if err != nil {
		return h, err
	}
	h.Bound, h.Failure, h.Conflict = home[0] != nil, text(home[1]), text(home[2])
	rows, err := queue.Gather(s.Partitions, func(p *queue.Partition) ([]int64, error) {
		return archiveHealthScript.Run(ctx, p, s.Pool, nil, archiverSilence.Milliseconds()).Int64Slice()
	})
	for row := range slices.Chunk(rows, 3) {
		h.Backlog, h.Held, h.Attended = h.Backlog+row[0], h.Held || row[1] == 1, h.Attended || row[2] == 1
	}
	return h, err
}
