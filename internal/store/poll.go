package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stride/stride/internal/redisx"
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
	p.mu.Lock()
	defer p.mu.Unlock()
	if reading := p.last.Load(); reading != nil {
		return reading, nil
	}
	reading, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	p.last.Store(reading)
	go func() {
		for redisx.Sleep(p.open, pollEvery) {
			if !p.refresh(p.open) {
				redisx.Sleep(p.open, outagePause)
			}
		}
	}()
	return reading, nil
}

// refresh reads anew, unless another goroutine is at it. If it fails, the last
// reading stands: one master that is away must not stop the others' work.
func (p *poll[T]) refresh(ctx context.Context) (ok bool) {
	if !p.mu.TryLock() {
		return true
	}
	defer p.mu.Unlock()
	reading, err := p.read(ctx)
	if err == nil {
		p.last.Store(reading)
	}
	return err == nil
}
