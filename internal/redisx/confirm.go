package redisx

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
	return quorumScript.Try(ctx, p, p.redis.Pool, []string{p.Prefix + "replicas"}, h.history, h.Replicas, plannedFailoverSeconds, unplannedFailoverSeconds).Int()
}

// WaitRefusal says that the partition's master has replicas and refuses WAIT, and
// what to change, or else is "". h is a new reading of that master.
func (p *Partition) WaitRefusal(ctx context.Context, h *Health) (string, error) {
	if h.Replicas == 0 || h.replica {
		return "", nil
	}
	master, err := p.Master(ctx)
	if err == nil {
		err = master.Do(ctx, "WAIT", 0, 1).Err()
	}
	if HasErrorPrefix(err, "WAIT cannot be used with replica") { // it has stepped down since the reading
		return "", nil
	} else if !IsRefusal(err) {
		return "", err
	}
	return fmt.Sprintf("it refuses WAIT, so its replicas can confirm nothing: allow WAIT (Redis said %q)", err), nil
}

// Confirming sends a script, and then waits on the same connection until so many
// replicas have what it wrote. If they do not, the reply keeps its value, and has
// an error that wraps flow.ErrUnconfirmed.
func (p *Partition) Confirming(replicas int) Conn {
	if replicas == 0 {
		return p.redis.Pool
	}
	return &confirming{p, replicas}
}

type confirming struct {
	partition *Partition
	replicas  int
}

func (c *confirming) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return c.send(ctx, func(pipe redis.Pipeliner) *redis.Cmd { return pipe.Eval(ctx, script, keys, args...) })
}

func (c *confirming) EvalSha(ctx context.Context, hash string, keys []string, args ...any) *redis.Cmd {
	return c.send(ctx, func(pipe redis.Pipeliner) *redis.Cmd { return pipe.EvalSha(ctx, hash, keys, args...) })
}

func (c *confirming) send(ctx context.Context, script func(redis.Pipeliner) *redis.Cmd) *redis.Cmd {
	master, err := c.partition.Master(ctx)
	if err != nil {
		return redis.NewCmdResult(nil, err)
	}
	pipe := master.Pipeline()
	reply, wait := script(pipe), pipe.Do(ctx, "WAIT", c.replicas, confirmTimeout.Milliseconds())
	_, _ = pipe.Exec(ctx) // each command has its own error
	switch replicas, err := wait.Int(); {
	case reply.Err() != nil:
	case err != nil:
		reply.SetErr(fmt.Errorf("%w: WAIT: %w", flow.ErrUnconfirmed, err))
	case replicas < c.replicas:
		reply.SetErr(fmt.Errorf("%w: %d of Redis's %d replicas have it, so a failover could undo it", flow.ErrUnconfirmed, replicas, c.replicas))
	}
	return reply
}
