package queue

import (
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
)

var (
	//go:embed lua/quorum.lua
	quorumSource string
	quorumScript = NewScript(Library + quorumSource)
)

const (
	plannedFailoverSeconds   = 10
	unplannedFailoverSeconds = 60
	confirmTimeout           = time.Second
)

// Quorum returns how many replicas must have a write to the partition's master,
// of which h is a new reading. The master keeps what every process has seen.
func (p *Partition) Quorum(ctx context.Context, h *Health) (int, error) {
	return quorumScript.try(ctx, p, p.redis.Pool, []string{p.Prefix + "replicas"}, h.history, h.Replicas, plannedFailoverSeconds, unplannedFailoverSeconds).Int()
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
	_, _ = pipe.Exec(ctx) // each command has its own error
	c.Err = nil
	if replicas, err := wait.Int(); err != nil {
		c.Err = fmt.Errorf("%w: WAIT: %w", flow.ErrUnconfirmed, err)
	} else if replicas < c.Replicas {
		c.Err = fmt.Errorf("%w: %d of Redis's %d replicas have it, so a failover could undo it", flow.ErrUnconfirmed, replicas, c.Replicas)
	}
	return reply
}
