package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

var confirmScript = script(asynqx.Library, "confirm")

// replication counts the replicas of each partition's master.
type replication []replicas

type replicas struct{ present, needed int }

func (s *Conn) readReplication(ctx context.Context) (*replication, error) {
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
func (s *Conn) FollowReplicas(ctx context.Context) error {
	_, err := s.replication.get(ctx)
	return err
}

// confirmed runs a script that writes, and returns once replicas have that.
func (s *Conn) confirmed(ctx context.Context, script *redisx.Script, p *redisx.Partition, keys []string, args ...any) *redis.Cmd {
	replicas, err := s.replicasNeeded(ctx, p)
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	return script.Run(ctx, p, p.Confirming(replicas), keys, args...)
}

// quorum is replicasNeeded for a start or a command, which a halted process refuses.
func (s *Conn) quorum(ctx context.Context, p *redisx.Partition) (int, error) {
	if err := s.Halted(); err != nil {
		return 0, err
	}
	return s.replicasNeeded(ctx, p)
}

// replicasNeeded is how many replicas have to confirm a write to the partition. It refuses
// before the write if they are known to be away.
func (s *Conn) replicasNeeded(ctx context.Context, p *redisx.Partition) (int, error) {
	counts, err := s.replication.get(ctx)
	if err != nil {
		return 0, err
	}
	count := (*counts)[p.Index]
	if count.present < count.needed {
		return 0, fmt.Errorf("%w: Redis has just lost a replica, and may be failing over", flow.ErrUnconfirmed)
	}
	return count.needed, nil
}

// Confirm returns once replicas have a run as it was read. It is for a call that
// repeats an earlier one, which may not have been confirmed.
func (s *Runs) Confirm(ctx context.Context, h *step.Head) error {
	p := s.conn.PartitionOf(h.ID)
	replicas, err := s.conn.quorum(ctx, p)
	if replicas == 0 {
		return err
	}
	keys := []string{runKey(p, h.ID), eventsKey(p, h.ID)}
	stands, err := confirmScript.Run(ctx, p, p.Confirming(replicas), keys, h.Seq, strconv.FormatInt(h.Updated, 36)).Bool()
	if err == nil && !stands {
		return fmt.Errorf("%w: Redis has failed over", flow.ErrUnconfirmed)
	}
	return err
}

// ConfirmClaim returns once replicas have a claim, and so all that led to it. A
// failover could otherwise undo the approval behind a call that has been made. It
// gives ErrStale if the claim no longer stands.
func (s *Tasks) ConfirmClaim(ctx context.Context, c *Claim) error {
	p := s.conn.PartitionOf(c.Run)
	replicas, err := s.conn.replicasNeeded(ctx, p)
	if replicas == 0 {
		return err
	}
	reply, err := s.claims.Do(ctx, p, redisx.Call{Args: redisx.NewArgs(tasksKey(p, c.Run), taskField(c.TaskID), c.holder), Replicas: replicas})
	if reply == "stale" {
		return ErrStale
	}
	return err
}
