package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

var passTickScript = script("", "pass_tick")

// Tick is a moment at which a workflow's schedule is due.
type Tick struct {
	Workflow string
	At       time.Time
}

// tickScore is empty for the zero time.
func tickScore(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(t.Unix(), 10)
}

// DueTicks returns up to limit ticks that have come, oldest first, after skipping some.
func (s *Definitions) DueTicks(ctx context.Context, skip, limit int) ([]Tick, error) {
	due, err := s.conn.Pool.ZRangeByScoreWithScores(ctx, ticksKey(s.conn.Home()), &redis.ZRangeBy{
		Min: "-inf", Max: tickScore(s.conn.Now(ctx)), Offset: int64(skip), Count: int64(limit),
	}).Result()
	ticks := make([]Tick, len(due))
	for i, entry := range due {
		ticks[i] = Tick{text(entry.Member), time.Unix(int64(entry.Score), 0).UTC()}
	}
	return ticks, err
}

// LastTickRun returns the run that a workflow's schedule last started, or "".
func (s *Definitions) LastTickRun(ctx context.Context, workflow string) (string, error) {
	run, err := s.conn.Pool.HGet(ctx, lastTickKey, workflow).Result()
	if errors.Is(err, redis.Nil) {
		return "", nil
	}
	return run, err
}

// PassTick moves a schedule on to its next tick, or ends it at the zero time.
// run is the tick's, if it has one.
func (s *Definitions) PassTick(ctx context.Context, r Revision, tick, next time.Time, run string) error {
	return passTickScript.Run(ctx, s.conn.Home(), s.conn.Pool, []string{currentKey(s.conn.Home()), ticksKey(s.conn.Home()), lastTickKey},
		r.Workflow, r.value(), tickScore(tick), tickScore(next), run).Err()
}
