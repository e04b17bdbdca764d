package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
)

// processesKey is a sorted set: the IDs of processes, by when their records expire.
const processesKey = redisx.Prefix + "processes"

// processKey is a string, a flow.Process. It expires.
func processKey(id string) string { return redisx.Prefix + "process:" + id }

// beatScript is no redisx.Script, which a process would not send once Redis has lost its data.
var beatScript = lua("beat")

// Processes keeps the heartbeats of schedulers and workers.
type Processes struct {
	conn *Conn
}

// Beat says that a process is alive, for a while.
func (s *Processes) Beat(ctx context.Context, p *flow.Process, lasts time.Duration) error {
	record, err := jsonx.Encode(p)
	if err != nil {
		return err
	}
	now := s.conn.Now(ctx)
	return s.conn.Pool.Eval(ctx, beatScript, []string{processKey(p.ID), processesKey},
		p.ID, []byte(record), lasts.Milliseconds(), now.UnixMilli(), now.Add(lasts).UnixMilli()).Err()
}

// Leave removes a process's record.
func (s *Processes) Leave(ctx context.Context, id string) error {
	pipe := s.conn.Pool.Pipeline()
	pipe.Del(ctx, processKey(id))
	pipe.ZRem(ctx, processesKey, id)
	_, err := pipe.Exec(ctx)
	return err
}

// Processes returns those that are alive: schedulers first, and then by age.
func (s *Processes) Processes(ctx context.Context) ([]flow.Process, error) {
	alive := []flow.Process{}
	keys, err := s.conn.Pool.ZRange(ctx, processesKey, 0, -1).Result()
	if err != nil || len(keys) == 0 {
		return alive, err
	}
	for i, id := range keys {
		keys[i] = processKey(id)
	}
	records, err := s.conn.Pool.MGet(ctx, keys...).Result()
	for i, record := range records {
		if record == nil {
			continue
		}
		var p flow.Process
		if err := jsonx.Unmarshal([]byte(text(record)), &p); err != nil {
			return nil, fmt.Errorf("read %s: %w", keys[i], err)
		}
		alive = append(alive, p)
	}
	slices.SortFunc(alive, func(a, b flow.Process) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID))
	})
	return alive, err
}
