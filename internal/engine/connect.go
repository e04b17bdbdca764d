package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
)

// Await is Open for a scheduler or worker, which may start before its Redis does.
// It refuses a Redis that Stride cannot work on and, unless it is a throwaway, one that
// would lose runs.
func Await(ctx context.Context, redisURL string, throwaway bool, log *slog.Logger) (e *Engine, err error) {
	var warn sync.Once
	err = redisx.Retry(ctx, func() (err error) {
		if e, err = Open(ctx, redisURL); err == nil {
			if err = e.acceptRedis(ctx, throwaway); err != nil {
				err = errors.Join(err, e.Close())
			}
		}
		if redisx.Transient(err) && ctx.Err() == nil {
			warn.Do(func() { log.Warn("waiting for Redis", "error", err) })
		}
		return err
	})
	return e, err
}

func (e *Engine) acceptRedis(ctx context.Context, throwaway bool) error {
	if throwaway {
		e.Store.Checks.AcceptRisks()
	}
	masters, err := e.Store.Health(ctx)
	if err != nil {
		return err
	}
	for i, h := range masters {
		if slices.Index(masters, h) < i { // partitions share masters
			continue
		}
		if risks := h.Risks(); len(risks) > 0 && !throwaway {
			return fmt.Errorf("the Redis at %s would lose runs: %s. If its data does not matter, pass --throwaway-redis (STRIDE_THROWAWAY_REDIS=true; in Go, ThrowawayRedis)",
				h.Addr, strings.Join(risks, "; "))
		}
		if refusal, err := e.Store.Partitions[i].WaitRefusal(ctx, h); err != nil {
			return err
		} else if refusal != "" {
			return fmt.Errorf("the Redis at %s cannot be used: %s", h.Addr, refusal)
		}
	}
	return asynqx.ProbeRouting(ctx, e.Store.Redis)
}

// UnlessStopped drops the error of a process that was told to stop while it
// waited for Redis.
func UnlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
