package api

import (
	"context"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/httpserver"
)

// Waiting is a query parameter.
type Waiting struct {
	Wait string `query:"wait" example:"10s" doc:"Hold the answer until the run has ended or needs someone, for at most this long and never over a minute."`
}

func (w Waiting) duration() (time.Duration, error) {
	if w.Wait == "" {
		return 0, nil
	}
	d, err := time.ParseDuration(w.Wait)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%w wait %.40q: it must be a duration such as 250ms or 10s", flow.ErrInvalid, w.Wait)
	}
	return min(d, httpserver.LongestHold), nil
}

// hold returns the run once until does, or else as it stands when the wait is
// over or the scheduler stops.
func (c *call) hold(ctx context.Context, id string, wait time.Duration, until func(context.Context, string) (flow.Run, error)) (flow.Run, error) {
	if wait > 0 {
		held, release := c.untilShutdown(ctx)
		defer release()
		held, cancel := context.WithTimeout(held, wait)
		defer cancel()
		if run, err := until(held, id); err == nil || held.Err() == nil {
			return run, err
		}
	}
	return c.client.Run(ctx, id)
}

// untilShutdown returns a context that also ends when the scheduler stops.
func (c *call) untilShutdown(ctx context.Context) (held context.Context, release func()) {
	held, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(c.api.serving, cancel)
	return held, func() {
		forget()
		cancel()
	}
}
