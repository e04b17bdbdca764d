package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store/archive"
)

var (
	archiveFailureScript = script(asynqx.Library, "archive_failure")
	archiveHealthScript  = script(asynqx.Library+luaKeys, "archive_health")
)

// These are strings, each a scheduler's recent error. They expire.
const (
	archiveFailureKey  = redisx.Prefix + "archive_failure"
	archiveConflictKey = redisx.Prefix + "archive_conflict"
	archiveDamageKey   = redisx.Prefix + "archive_damage"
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
	Damage   string // names runs that cannot move, as Redis has lost some of their events
}

// RecordArchiveFailure has ArchiveHealth show an error for a while.
func (s *Archive) RecordArchiveFailure(ctx context.Context, failure error, lasts time.Duration) error {
	key := archiveFailureKey
	switch _, ofDatabase := errors.AsType[archive.DatabaseError](failure); {
	case ofDatabase: // one run's trouble, if it is joined to this, must not hide it
	case errors.Is(failure, flow.ErrConflict):
		key = archiveConflictKey
	case errors.Is(failure, errDamaged):
		key = archiveDamageKey
	}
	const mostRunes = 500 // the errors of a whole batch may be joined
	message := []rune(strings.Join(strings.Fields(failure.Error()), " "))
	return archiveFailureScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{key}, string(message[:min(len(message), mostRunes)]), lasts.Milliseconds()).Err()
}

// ArchiveHealth does not reach the archive.
func (s *Archive) ArchiveHealth(ctx context.Context) (h ArchiveHealth, err error) {
	home, err := s.conn.Pool.MGet(ctx, ArchiveKey, archiveFailureKey, archiveConflictKey, archiveDamageKey).Result()
	if err != nil {
		return h, err
	}
	h.Bound, h.Failure, h.Conflict, h.Damage = home[0] != nil, text(home[1]), text(home[2]), text(home[3])
	rows, err := redisx.Gather(s.conn.Partitions, func(p *redisx.Partition) ([]int64, error) {
		return archiveHealthScript.Run(ctx, p, s.conn.Pool, nil, archiverSilence.Milliseconds()).Int64Slice()
	})
	for row := range slices.Chunk(rows, 3) {
		h.Backlog, h.Held, h.Attended = h.Backlog+row[0], h.Held || row[1] == 1, h.Attended || row[2] == 1
	}
	return h, err
}
