package graph

import (
	"encoding/json"
	"time"
)

// Schedule starts runs by the clock.
type Schedule struct {
	Input json.RawMessage // clean, and valid for the workflow
	// SkipOverlap drops a tick while the run of the last one is unfinished.
	SkipOverlap bool

	next func(time.Time) time.Time
}

// Next returns the first tick after t, or the zero time if there is none. Ticks
// are whole seconds, and do not depend on when Next is first asked.
func (s *Schedule) Next(t time.Time) time.Time { return s.next(t) }
