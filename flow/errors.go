package flow

import "errors"

// The reasons for which Stride refuses a call. Test for them with errors.Is;
// the error's text names the cause.
var (
	ErrInvalid   = errors.New("invalid")
	ErrNotFound  = errors.New("not found")
	ErrForbidden = errors.New("forbidden")
	ErrConflict  = errors.New("conflict")
	ErrTooLarge  = errors.New("too large")
	// ErrOverloaded refuses a new run. Start it again in a few seconds.
	ErrOverloaded = errors.New("overloaded")
	// ErrUnconfirmed says that Redis's replicas did not confirm a call, which may
	// or may not stand. Send the same call again.
	ErrUnconfirmed = errors.New("not confirmed")
	// ErrArchived says that a call needs the archive, and that this process has no
	// access to it or cannot read it now.
	ErrArchived = errors.New("archived")
)
