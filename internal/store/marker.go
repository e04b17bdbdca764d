package store

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

// endedKey is a sorted set: finished runs, by when they ended in Unix
// milliseconds. A later score puts one off.
func endedKey(p *redisx.Partition) string { return p.Prefix + "ended" }

// markerBuckets keeps each hash of markers small enough for Redis to pack it,
// up to some millions of runs in a partition.
const markerBuckets = 1 << 16

// markersKey is a hash: the ID of an archived run -> its marker. The low bits of
// the ID's hash have chosen the partition.
func markersKey(p *redisx.Partition, run string) string {
	return p.Prefix + "archived:" + strconv.FormatUint(xxhash.Sum64String(run)>>32%markerBuckets, 36)
}

// ArchiveKey is a string: the ID of the archive to which runs move. An operator deletes
// it to give that archive up.
const ArchiveKey = redisx.Prefix + "archive"

// marker is all that Redis keeps of an archived run: the start of its status and
// of its nonce, and when it started. That tells a repeated start from a conflict,
// and the run from a later one with its ID.
type marker string

const (
	markerStatusBytes = 2
	markerNonceBytes  = 10
)

func markerOf(h *step.Head) marker {
	return marker(string(h.Final[:markerStatusBytes]) + h.Nonce[:markerNonceBytes] + strconv.FormatInt(h.Started, 36))
}

func (m marker) hasNonce(nonce string) bool {
	return strings.HasPrefix(string(m[markerStatusBytes:]), nonce[:markerNonceBytes])
}

func (m marker) summary(id, workflow string) flow.RunSummary {
	h := step.Head{Origin: flow.Origin{ID: id, Workflow: workflow}}
	h.Started, _ = strconv.ParseInt(string(m[markerStatusBytes+markerNonceBytes:]), 36, 64) // markerOf wrote it
	for _, status := range flow.Statuses() {
		if status.Final() && strings.HasPrefix(string(status), string(m[:markerStatusBytes])) {
			h.Final = status
		}
	}
	return h.Summary()
}

// marker gives flow.ErrNotFound for a run that is not archived.
func (s *Archive) marker(ctx context.Context, run string) (marker, error) {
	found, err := s.conn.Pool.HGet(ctx, markersKey(s.conn.PartitionOf(run), run), run).Result()
	if errors.Is(err, redis.Nil) {
		err = noRun(run)
	}
	return marker(found), err
}

// IsArchived reports whether a run is known to have left Redis for the archive.
func (s *Archive) IsArchived(ctx context.Context, run string) bool {
	_, err := s.marker(ctx, run)
	return err == nil
}

// Unmark frees the ID of an archived run, which stays in the archive.
func (s *Archive) Unmark(ctx context.Context, h *step.Head) error {
	p := s.conn.PartitionOf(h.ID)
	return unmarkScript.Run(ctx, p, s.conn.Pool, nil, h.ID, "", markersKey(p, h.ID), string(markerOf(h))).Err()
}
