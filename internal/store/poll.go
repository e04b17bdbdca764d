package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride/stride/internal/queue"
)

const (
	pollEvery   = 250 * time.Millisecond
	outagePause = 2 * time.Second
)

// poll keeps a reading fresh, from when it is first asked for until open ends.
type poll[T any] struct {
	open context.Context
	read func(context.Context) (*T, error) // is never called twice at once

	last atomic.Pointer[T]
	mu   sync.Mutex
}

func (p *poll[T]) get(ctx context.Context) (*T, error) {
	if reading := p.last.Load(); reading != nil {
		return reading, nil
	}
	return p.replace(ctx, nil)
}

// replace reads anew, unless another goroutine has since old.
func (p *poll[T]) replace(ctx context.Context, old *T) (*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reading := p.last.Load(); reading != old {
		return reading, nil
	}
	reading, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	if p.last.Store(reading); old == nil {
		go p.run()
	}
	return reading, nil
}

func (p *poll[T]) run() {
	for queue.Sleep(p.open, pollEvery) {
		if _, err := p.replace(p.open, p.last.Load()); err != nil { // the last reading stands
			queue.Sleep(p.open, outagePause)
		}
	}
}
