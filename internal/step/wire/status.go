package wire

import (
	"errors"
	"net/http"

	"github.com/stride/stride/flow"
)

var refusals = []struct {
	reason error
	status int
}{
	{flow.ErrTooLarge, http.StatusRequestEntityTooLarge},
	{flow.ErrInvalid, http.StatusUnprocessableEntity},
	{flow.ErrNotFound, http.StatusNotFound},
	{flow.ErrForbidden, http.StatusForbidden},
	{flow.ErrConflict, http.StatusConflict},
	{flow.ErrOverloaded, http.StatusTooManyRequests},
	{flow.ErrUnconfirmed, http.StatusServiceUnavailable},
}

// StatusOf gives the HTTP status of an error that wraps one of flow's refusals.
func StatusOf(err error) (status int, refused bool) {
	for _, refusal := range refusals {
		if errors.Is(err, refusal.reason) {
			return refusal.status, true
		}
	}
	return http.StatusInternalServerError, false
}
