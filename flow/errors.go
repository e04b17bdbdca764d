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
)
