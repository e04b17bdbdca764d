package queue

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	//go:embed lua/done.lua
	doneSource string
	doneScript = NewScript(Library + doneSource)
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
	dropped map[any]int // by ID, those to come that must not be sent
	some    chan struct{}
}

// ackGroup is what the tasks of one batch share.
type ackGroup struct {
	queue, today string
}

func newAcks() *acks {
	return &acks{pending: map[ackGroup][]any{}, dropped: map[any]int{}, some: make(chan struct{}, 1)}
}

func (a *acks) drop(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dropped[id]++
}

func (a *acks) add(group ackGroup, id any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch a.dropped[id] {
	case 0:
		a.pending[group] = append(a.pending[group], id)
		signal(a.some)
	case 1:
		delete(a.dropped, id)
	default:
		a.dropped[id]--
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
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

func (a *acks) flush(ctx context.Context, r *Redis) error {
	a.mu.Lock()
	pending := a.pending
	a.pending = map[ackGroup][]any{}
	a.mu.Unlock()
	var groups errgroup.Group // a partition that is out of reach must not hold up the rest
	for group, ids := range pending {
		groups.Go(func() error { return a.send(ctx, r, group, ids) })
	}
	return groups.Wait()
}

func (a *acks) send(ctx context.Context, r *Redis, group ackGroup, ids []any) error {
	p, queue := r.locate(group.queue)
	for len(ids) > 0 {
		batch := ids[:min(len(ids), ackBatch)]
		args := append([]any{queue, group.today, time.Now().Add(statsLife).Unix()}, batch...)
		if err := doneScript.try(ctx, p, r.Pool, nil, args...).Err(); err != nil {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.pending[group] = append(a.pending[group], ids...)
			signal(a.some)
			return err
		}
		ids = ids[len(batch):]
	}
	return nil
}
