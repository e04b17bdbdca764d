package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/tasks"
)

const (
	// DefaultMaxBacklog is how many pending tasks a queue may have before the runs
	// that use it are refused.
	DefaultMaxBacklog = 100_000
	// MemoryShare is how full Redis may be before all new runs are refused. The rest
	// is for those in flight.
	MemoryShare = 0.8

	// MemoryCause is what plain Asynq starts are held for while Redis is full.
	MemoryCause = "memory"

	// runBytes is about what a small run takes in Redis, less its input.
	runBytes = 2 << 10
	// Between two readings a process takes no more than this part of the room that
	// is left, as others take some too.
	roomShare = 8
)

// Conditions say whether Redis can take new runs.
type Conditions struct {
	Full *redisx.Health // a master that is past MemoryShare, if there is one
	// FullOfStarts says that it would not be, but for the plain Asynq starts that
	// wait in it. Those must go on, as nothing else would free their memory.
	FullOfStarts bool
	Backlogs     map[string]int64
	MaxBacklog   int64

	room atomic.Int64 // bytes of new runs until the next reading
}

// Capacity says whether Redis has room for new runs.
type Capacity struct {
	conn *Conn

	conditions poll[Conditions]
}

// SetMaxBacklog sets the limit for every process. 0 is the default.
func (s *Capacity) SetMaxBacklog(ctx context.Context, pending int) error {
	limit := int64(cmp.Or(pending, DefaultMaxBacklog))
	if old, err := s.maxBacklog(ctx); err != nil || old == limit { // a scheduler must be able to start on a full Redis
		return err
	}
	return s.conn.Pool.HSet(ctx, metaKey, maxBacklogField, limit).Err()
}

const maxBacklogField = "max_backlog"

func (s *Capacity) maxBacklog(ctx context.Context) (int64, error) {
	limit, err := s.conn.Pool.HGet(ctx, metaKey, maxBacklogField).Int64()
	if errors.Is(err, redis.Nil) {
		return DefaultMaxBacklog, nil
	}
	return limit, err
}

// Conditions returns a recent reading.
func (s *Capacity) Conditions(ctx context.Context) (*Conditions, error) {
	return s.conditions.get(ctx)
}

// ConditionsFor is Conditions for a new run. It reads anew if this process has
// started many runs since the last reading.
func (s *Capacity) ConditionsFor(ctx context.Context, input []byte) (*Conditions, error) {
	c, err := s.Conditions(ctx)
	if err == nil && c.Full == nil && c.room.Add(-int64(runBytes+3*len(input))) < 0 {
		if !s.conditions.refresh(ctx) {
			c.room.Store(math.MaxInt64) // no other start need wait for the same failure
		}
		return s.Conditions(ctx)
	}
	return c, err
}

func (s *Capacity) readConditions(ctx context.Context) (*Conditions, error) {
	masters, err := s.conn.Health(ctx)
	if err != nil {
		return nil, err
	}
	c, room := &Conditions{Backlogs: map[string]int64{}}, int64(math.MaxInt64)
	for i, h := range masters {
		if h.MaxMemory == 0 || slices.Index(masters, h) < i {
			continue
		}
		free := int64(MemoryShare*float64(h.MaxMemory)) - h.UsedMemory
		if room = min(room, free); free > 0 {
			continue
		}
		held, err := asynqx.HeldBytes(ctx, s.conn.Redis, h, tasks.SchedulerQueue, MemoryCause)
		if err != nil {
			return nil, err
		}
		c.Full, c.FullOfStarts = h, free+held > 0 && (c.Full == nil || c.FullOfStarts)
	}
	if c.MaxBacklog, err = s.maxBacklog(ctx); err != nil {
		return nil, err
	}
	depths, err := asynqx.Depths(ctx, s.conn.Redis)
	room = min(room, c.MaxBacklog*runBytes)
	for _, d := range depths {
		if c.Backlogs[d.Queue] = d.Pending; d.Pending < c.MaxBacklog {
			room = min(room, (c.MaxBacklog-d.Pending)*runBytes)
		}
	}
	c.room.Store(room / roomShare)
	return c, err
}
