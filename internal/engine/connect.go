package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/stride/stride/internal/queue"
)

// Await is Open for a scheduler or worker, which may start before its Redis does.
// Unless the Redis is a throwaway, it refuses one that would lose runs.
func Await(ctx context.Context, redisURL string, throwaway bool, log *slog.Logger) (e *Engine, err error) {
	var warn sync.Once
	err = queue.Persist(ctx, func() (err error) {
		if e, err = Open(ctx, redisURL); err == nil && !throwaway {
			if err = e.checkRedis(ctx); err != nil {
				return errors.Join(err, e.Close())
			}
		}
		if queue.Transient(err) && ctx.Err() == nil {
			warn.Do(func() { log.Warn("waiting for Redis", "error", err) })
		}
		return err
	})
	return e, err
}

func (e *Engine) checkRedis(ctx context.Context) error {
	masters, err := e.Health(ctx)
	for _, h := range masters {
		if risks := h.Risks(); len(risks) > 0 {
			return fmt.Errorf("the Redis at %s would lose runs: %s. If its data does not matter, pass --throwaway-redis (STRIDE_THROWAWAY_REDIS=true; in Go, ThrowawayRedis)",
				h.Addr, strings.Join(risks, "; "))
		}
	}
	return err
}

// UnlessStopped drops the error of a process that was told to stop while it
// waited for Redis.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
