package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx"
)

// Activity is counted in slots of time, which are kept for a while.
const (
	SlotLength = 10 * time.Second
	SlotsLast  = 6 * time.Hour
)

// Activity is what happened in a slot. Its counts are sums over all processes,
// and its levels the last sample.
type Activity struct {
	Started      int64 `redis:"started"`
	Ended        int64 `redis:"ended"`
	Decided      int64 `redis:"decided"`
	WaitedMillis int64 `redis:"waited"` // by the approvals that were decided

	Pending       int64 `redis:"pending"`
	OpenApprovals int64 `redis:"open"`
}

// slotKey is a hash, an Activity. It expires.
func slotKey(at time.Time) string {
	return redisx.Prefix + "stats:" + strconv.FormatInt(at.Truncate(SlotLength).Unix(), 10)
}

// Stats keeps the counts behind the charts of activity.
type Stats struct {
	conn *Conn
}

// AddCounts adds to the counts of the present slot.
func (s *Stats) AddCounts(ctx context.Context, a Activity) error {
	return s.writeSlot(ctx, func(tx redis.Pipeliner, key string) {
		for field, n := range map[string]int64{"started": a.Started, "ended": a.Ended, "decided": a.Decided, "waited": a.WaitedMillis} {
			tx.HIncrBy(ctx, key, field, n)
		}
	})
}

// SetLevels sets the levels of the present slot.
func (s *Stats) SetLevels(ctx context.Context, a Activity) error {
	return s.writeSlot(ctx, func(tx redis.Pipeliner, key string) { tx.HSet(ctx, key, "pending", a.Pending, "open", a.OpenApprovals) })
}

func (s *Stats) writeSlot(ctx context.Context, write func(tx redis.Pipeliner, key string)) error {
	key, tx := slotKey(s.conn.Now(ctx)), s.conn.Pool.TxPipeline()
	write(tx, key)
	tx.Expire(ctx, key, SlotsLast+SlotLength)
	_, err := tx.Exec(ctx)
	return err
}

// Slots returns n slots in a row, of which the first holds a given moment.
func (s *Stats) Slots(ctx context.Context, from time.Time, n int) ([]Activity, error) {
	pipe, replies := s.conn.Pool.Pipeline(), make([]*redis.MapStringStringCmd, n)
	for i := range replies {
		replies[i] = pipe.HGetAll(ctx, slotKey(from.Add(time.Duration(i)*SlotLength)))
	}
	_, err := pipe.Exec(ctx)
	slots := make([]Activity, n)
	for i := 0; i < n && err == nil; i++ {
		err = replies[i].Scan(&slots[i])
	}
	return slots, err
}
