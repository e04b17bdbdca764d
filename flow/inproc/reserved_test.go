package inproc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

func TestTheIDsOfTicksAreReserved(t *testing.T) {
	_, err := inproc.Default.Run(t.Context(), bind(t, with(), parent, child), nil, inproc.WithID("payroll@2099-01-28T05:00:00Z"))
	if !errors.Is(err, flow.ErrInvalid) || !strings.Contains(err.Error(), "reserved") {
		t.Fatalf("got %v", err)
	}
}
