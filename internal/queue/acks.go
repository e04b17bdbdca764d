package queue

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/done.lua
	doneSource string
	doneScript = redis.NewScript(Library() + doneSource)
)

const (
	ackDelay = 5 * time.Millisecond
	ackBatch = 500
)

// acks sends Asynq's acknowledgements in batches, just after it has made them.
// One that a crash loses costs only a second delivery, which is found stale.
type acks struct {
	mu      sync.Mutex
	pending map[ackGroup][]any
	some    chan struct{}
}

// ackGroup is what the tasks of one batch share.
type ackGroup struct {
	queue, today string
}

func newAcks() *acks { return &acks{pending: map[ackGroup][]any{}, some: make(chan struct{}, 1)} }

func (a *acks) add(group ackGroup, id any) {
	a.mu.Lock()
	a.pending[group] = append(a.pending[group], id)
	a.mu.Unlock()
	select {
	case a.some <- struct{}{}:
	default:
	}
}

// run sends acknowledgements until ctx ends. What fails is kept for the next time.
func (a *acks) run(ctx context.Context, r *Redis) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.some:
		}
		if Sleep(ctx, ackDelay) && a.flush(ctx, r) != nil {
			Sleep(ctx, errorPause)
		}
	}
}

// statsLife is how long Asynq keeps a day's count.
const statsLife = 90 * 24 * time.Hour

func (a *acks) flush(ctx context.Context, r *Redis) (err error) {
	a.mu.Lock()
	pending := a.pending
	a.pending = map[ackGroup][]any{}
	a.mu.Unlock()
	for group, ids := range pending {
		for batch := range slices.Chunk(ids, ackBatch) {
			args := append([]any{group.queue, group.today, time.Now().Add(statsLife).Unix()}, batch...)
			if failed := doneScript.Run(ctx, r.Pool, nil, args...).Err(); failed != nil {
				err = errors.Join(err, failed)
				for _, id := range batch {
					a.add(group, id)
				}
			}
		}
	}
	return err
}
