package step

import (
	"fmt"

	"github.com/stride/stride/flow"
)

// mayStart reports whether a new superstep may start.
func (h *Head) mayStart() bool { return !h.Paused || h.Steps > 0 && !h.stepping() }

// stepping reports whether a superstep that was let through a pause is open.
func (h *Head) stepping() bool { return h.Open && h.Stepped == h.Superstep }

// Pausable reports whether a runtime must hold the task back while its run is
// paused, unless its Superstep is Head.Stepped. Timers and deadlines go on.
func (t *Task) Pausable() bool { return !t.Undoes && !t.Notice && (t.Call != nil || t.Superstep != 0) }

// Pace pauses, steps or resumes a run. Pausing or resuming again does nothing.
type Pace struct {
	Change flow.EventType // RunPaused, RunStepped or RunResumed
	Actor  string
}

func (in Pace) take(st *stepper) error {
	if err := st.requireUnfinished(); err != nil {
		return err
	}
	switch {
	case in.Change == flow.RunStepped && !st.Paused:
		return fmt.Errorf("%w: run %q is not paused", flow.ErrConflict, st.ID)
	case in.Change == flow.RunPaused && st.Paused && st.Steps == 0, in.Change == flow.RunResumed && !st.Paused:
		return nil
	}
	st.emit(flow.Event{Type: in.Change, Actor: in.Actor})
	return nil
}
