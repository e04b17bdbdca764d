package redisx

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// ErrorPause follows a failed call that is made in a loop.
const ErrorPause = 200 * time.Millisecond

// Retry calls try until it gives anything but a Transient error, or ctx
// ends. It returns try's last error.
func Retry(ctx context.Context, try func() error) error {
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

// Notify wakes the reader of a channel of one, unless a wake-up waits there already.
func Notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Every calls job at an interval until ctx ends, and at once if it reports that
// there is more to do. It logs the first of a series of errors, and slows down.
func Every(ctx context.Context, interval time.Duration, log *slog.Logger, job func() (more bool, err error)) {
	failing := false
	for {
		more, err := job()
		pause := interval
		if err != nil {
			if !failing && ctx.Err() == nil {
				log.Warn("a background job failed, and will be tried again", "error", err)
			}
			pause = max(interval, ErrorPause)
		} else if more {
			pause = 0
		}
		failing = err != nil
		if pause > 0 && !Sleep(ctx, pause) || ctx.Err() != nil {
			return
		}
	}
}
