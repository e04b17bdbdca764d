package store

import (
	"context"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
)

var confirmScript = script(queue.Library, "confirm")

// replication counts the replicas of each partition's master.
type replication []struct{ present, needed int }

func (s *Store) replicationReader() func(context.Context) (*replication, error) {
	quorums := make([]queue.Quorum, len(s.Partitions))
	return func(ctx context.Context) (*replication, error) {
		masters, err := s.Health(ctx)
		counts := make(replication, len(masters))
		for i, h := range masters {
			counts[i].present, counts[i].needed = h.Replicas, quorums[i].Update(h, time.Now())
		}
		return &counts, err
	}
}

// confirming returns nil if no replica has to confirm a write to the partition.
// It refuses before the write if the replicas that have to are known to be away.
func (s *Store) confirming(ctx context.Context, p *queue.Partition) (*queue.Confirming, error) {
	counts, err := s.replication.get(ctx)
	if err != nil {
		return nil, err
	}
	switch replicas := (*counts)[p.Index]; {
	case replicas.needed == 0:
		return nil, nil
	case replicas.present < replicas.needed:
		return nil, fmt.Errorf("%w: Redis has just lost a replica, and may be failing over", flow.ErrUnconfirmed)
	default:
		return &queue.Confirming{Partition: p, Replicas: replicas.needed}, nil
	}
}

// Confirm returns once replicas have a run as it was read. It is for a call that
// repeats an earlier one, which may not have been confirmed.
func (s *Store) Confirm(ctx context.Context, h *step.Head) error {
	p := s.PartitionOf(h.ID)
	conn, err := s.confirming(ctx, p)
	if conn == nil {
		return err
	}
	stands, err := confirmScript.Run(ctx, p, conn, []string{runKey(p, h.ID)}, h.Seq).Bool()
	switch {
	case err != nil:
		return err
	case !stands:
		return fmt.Errorf("%w: Redis has failed over", flow.ErrUnconfirmed)
	default:
		return conn.Err
	}
}
