package redisx

import "github.com/stride/stride/flow"

// Halt is why a process takes no work from a Redis that answers. It passes for
// flow.ErrUnconfirmed, so that callers send their calls again.
type Halt struct {
	// Reason names no host, as /readyz shows it to anyone.
	Reason string
	// DataLost also stops every script. Otherwise the work under way may finish.
	DataLost bool
}

func (h *Halt) Error() string { return "Stride takes no work, as " + h.Reason }

func (h *Halt) Unwrap() error { return flow.ErrUnconfirmed }

// SetHalt stops this process from taking tasks or, given nil, lets it go on.
func (r *Redis) SetHalt(h *Halt) { r.halt.Store(h) }

// Halted returns the *Halt that is in force, or nil.
func (r *Redis) Halted() error {
	if h := r.halt.Load(); h != nil {
		return h
	}
	return nil
}

// DataLost is Halted for a Redis that has lost its data.
func (r *Redis) DataLost() error {
	if h := r.halt.Load(); h != nil && h.DataLost {
		return h
	}
	return nil
}
