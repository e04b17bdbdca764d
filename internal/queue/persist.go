package queue

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Persist calls try until it gives anything but a Transient error, or ctx
// ends. It returns try's last error.
func Persist(ctx context.Context, try func() error) error {
	err := try()
	if err == nil {
		return nil
	}
	pauses := NewBackOff(20*time.Millisecond, time.Second)
	for Transient(err) && Sleep(ctx, pauses.NextBackOff()) {
		err = try()
	}
	return err
}

// NewBackOff returns pauses that grow from first to most, with jitter.
func NewBackOff(first, most time.Duration) *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: most, Multiplier: 2, RandomizationFactor: 0.5}
}

// Sleep reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Nudge wakes the reader of a channel of one, unless a wake-up waits there already.
func Nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
