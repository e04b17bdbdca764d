package queue

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
)

// A master that has lost a replica may be the one that is being replaced. It
// needs all that it had for as long as a planned failover takes, and one for as
// long as sentinels or a cluster take to give up on a master.
const (
	plannedFailover   = 10 * time.Second
	unplannedFailover = time.Minute
	confirmTimeout    = time.Second
)

// Quorum follows how many replicas must have a write before it is acknowledged.
type Quorum struct {
	history string
	seen    []time.Time // when the master last had 1, 2, ... replicas
}

// Update takes a new reading of the master, and returns that number.
func (q *Quorum) Update(h *Health, now time.Time) (replicas int) {
	if q.history != h.history {
		*q = Quorum{history: h.history}
	}
	for len(q.seen) < h.Replicas {
		q.seen = append(q.seen, now)
	}
	for i := range q.seen {
		if i < h.Replicas {
			q.seen[i] = now
		}
		if age := now.Sub(q.seen[i]); age < plannedFailover || i == 0 && age < unplannedFailover {
			replicas = i + 1
		}
	}
	return replicas
}

// Confirming sends a script, and then waits on the same connection until replicas
// have what it wrote.
type Confirming struct {
	Partition *Partition
	Replicas  int
	// Err is set after each script. It wraps flow.ErrUnconfirmed.
	Err error
}

// Eval is for Conn.
func (c *Confirming) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return c.send(ctx, func(pipe redis.Pipeliner) *redis.Cmd { return pipe.Eval(ctx, script, keys, args...) })
}

// EvalSha is for Conn.
func (c *Confirming) EvalSha(ctx context.Context, hash string, keys []string, args ...any) *redis.Cmd {
	return c.send(ctx, func(pipe redis.Pipeliner) *redis.Cmd { return pipe.EvalSha(ctx, hash, keys, args...) })
}

func (c *Confirming) send(ctx context.Context, script func(redis.Pipeliner) *redis.Cmd) *redis.Cmd {
	master, err := c.Partition.Master(ctx)
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	pipe := master.Pipeline()
	reply, wait := script(pipe), pipe.Do(ctx, "WAIT", c.Replicas, confirmTimeout.Milliseconds())
	if _, err := pipe.Exec(ctx); Transient(err) {
		c.Partition.lost(ctx)
	}
	c.Err = nil
	if replicas, err := wait.Int(); err != nil {
		c.Err = fmt.Errorf("%w: WAIT: %w", flow.ErrUnconfirmed, err)
	} else if replicas < c.Replicas {
		c.Err = fmt.Errorf("%w: %d of Redis's %d replicas have it, so a failover could undo it", flow.ErrUnconfirmed, replicas, c.Replicas)
	}
	return reply
}
