package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/queue"
	"github.com/stride/stride/internal/step"
)

var confirmScript = script(queue.Library, "confirm")

// replication counts the replicas of each partition's master.
type replication []replicas

type replicas struct{ present, needed int }

func (s *Store) readReplication(ctx context.Context) (*replication, error) {
	masters, err := s.Health(ctx)
	counts := make(replication, len(masters))
	for i, h := range masters {
		if first := slices.Index(masters, h); first < i {
			counts[i] = counts[first]
			continue
		}
		counts[i].present = h.Replicas
		if counts[i].needed, err = s.Partitions[i].Quorum(ctx, h); err != nil {
			return nil, err
		}
	}
	return &counts, err
}

// FollowReplicas has this process keep each master's record of its replicas fresh,
// for processes that first ask after one has gone.
func (s *Store) FollowReplicas(ctx context.Context) error {
	_, err := s.replication.get(ctx)
	return err
}

// confirmed runs a script that writes, and returns once replicas have that.
func (s *Store) confirmed(ctx context.Context, script *queue.Script, p *queue.Partition, keys []string, args ...any) *redis.Cmd {
	conn, err := s.confirming(ctx, p)
	switch {
	case err != nil:
		return redis.NewCmdResult(nil, err)
	case conn == nil:
		return script.Run(ctx, p, s.Pool, keys, args...)
	}
	reply := script.Run(ctx, p, conn, keys, args...)
	reply.SetErr(cmp.Or(reply.Err(), conn.Err))
	return reply
}

// confirming returns nil if no replica has to confirm a write to the partition.
// It refuses before the write if the replicas that have to are known to be away.
func (s *Store) confirming(ctx context.Context, p *queue.Partition) (*queue.Confirming, error) {
	counts, err := s.replication.get(ctx)
	if err != nil {
		return nil, err
	}
	switch count := (*counts)[p.Index]; {
	case count.needed == 0:
		return nil, nil
	case count.present < count.needed:
		return nil, fmt.Errorf("%w: Redis has just lost a replica, and may be failing over", flow.ErrUnconfirmed)
	default:
		return &queue.Confirming{Partition: p, Replicas: count.needed}, nil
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
	stands, err := confirmScript.Run(ctx, p, conn, []string{runKey(p, h.ID), eventsKey(p, h.ID)}, h.Seq, strconv.FormatInt(h.Updated, 36)).Bool()
	switch {
	case err != nil:
		return err
	case !stands:
		return fmt.Errorf("%w: Redis has failed over", flow.ErrUnconfirmed)
	default:
		return conn.Err
	}
}
