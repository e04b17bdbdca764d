package store

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/stride/stride/internal/queue"
)

// endedKey is a sorted set: finished runs, by when they ended in Unix
// milliseconds. A later score puts one off.
func endedKey(p *queue.Partition) string { return p.Prefix + "ended" }

// markerBuckets keeps each hash of markers small enough for Redis to pack it,
// up to some millions of runs in a partition.
const markerBuckets = 1 << 16

// markersKey is a hash: the ID of an archived run -> its marker. The low bits of
// the ID's hash have chosen the partition.
func markersKey(p *queue.Partition, run string) string {
	return p.Prefix + "archived:" + strconv.FormatUint(xxhash.Sum64String(run)>>32%markerBuckets, 36)
}
