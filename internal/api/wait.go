package api

import (
	"context"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/process/httpserver"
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

// untilShutdown returns a context that also ends when the scheduler stops.
func (c *call) untilShutdown(ctx context.Context) (held context.Context, release func()) {
	held, cancel := context.WithCancel(ctx)
	forget := context.AfterFunc(c.serving, cancel)
	return held, func() {
		forget()
		cancel()
	}
}
