package asynqx

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/internal/redisx"
)

var (
	//go:embed lua/done.lua
	doneSource string
	doneScript = redisx.NewScript(Library + doneSource)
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
	sending map[ackGroup]bool
	dropped map[any]int // by ID, those to come that must not be sent
	some    chan struct{}
}

// ackGroup is what the tasks of one batch share.
type ackGroup struct {
	queue, today string
}

func newAcks() *acks {
	return &acks{pending: map[ackGroup][]any{}, sending: map[ackGroup]bool{}, dropped: map[any]int{}, some: make(chan struct{}, 1)}
}

func (a *acks) drop(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.dropped[id]++
}

// takeDropped reports whether an acknowledgement is one that must not be sent.
func (a *acks) takeDropped(id any) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	count := a.dropped[id]
	if count > 1 {
		a.dropped[id]--
	} else {
		delete(a.dropped, id)
	}
	return count > 0
}

func (a *acks) add(group ackGroup, id any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending[group] = append(a.pending[group], id)
	redisx.Notify(a.some)
}

// run sends acknowledgements until ctx ends, and then makes a last try. Each group
// goes on its own, so a partition that is out of reach holds up no other.
func (a *acks) run(ctx context.Context, r *redisx.Redis) error {
	var senders, last errgroup.Group
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-a.some:
			redisx.Sleep(ctx, ackDelay)
			a.flush(ctx, r, &senders)
		}
	}
	_ = senders.Wait() // what failed is pending again
	a.flush(ctx, r, &last)
	return last.Wait()
}

// statsLife is how long Asynq keeps a day's count.
const statsLife = 90 * 24 * time.Hour

func (a *acks) flush(ctx context.Context, r *redisx.Redis, senders *errgroup.Group) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for group, ids := range a.pending {
		if a.sending[group] {
			continue
		}
		a.sending[group] = true
		delete(a.pending, group)
		senders.Go(func() error {
			unsent, err := sendAcks(context.WithoutCancel(ctx), r, group, ids)
			if err != nil {
				redisx.Sleep(ctx, redisx.ErrorPause)
			}
			a.sent(group, unsent)
			return err
		})
	}
}

func (a *acks) sent(group ackGroup, unsent []any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.sending, group)
	if len(unsent)+len(a.pending[group]) > 0 {
		a.pending[group] = append(a.pending[group], unsent...)
		redisx.Notify(a.some)
	}
}

func sendAcks(ctx context.Context, r *redisx.Redis, group ackGroup, ids []any) (unsent []any, err error) {
	p, queue := r.Locate(group.queue)
	for len(ids) > 0 {
		batch := ids[:min(len(ids), ackBatch)]
		args := append([]any{queue, group.today, time.Now().Add(statsLife).Unix()}, batch...)
		if err := doneScript.Try(ctx, p, r.Pool, nil, args...).Err(); err != nil {
			return ids, err
		}
		ids = ids[len(batch):]
	}
	return nil, nil
}
