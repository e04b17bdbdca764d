package exec_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"syscall"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/tasks"
)

func TestAnErrorOfALostAnswerLeavesTheEffectUnknown(t *testing.T) {
	for _, c := range []struct {
		err  error
		want flow.Effect
	}{
		{&url.Error{Op: "Post", Err: io.EOF}, flow.EffectUnknown},
		{tasks.Permanent(fmt.Errorf("charge: %w", context.DeadlineExceeded)), flow.EffectUnknown},
		{&net.OpError{Op: "read", Err: syscall.ECONNRESET}, flow.EffectUnknown},
		{&url.Error{Op: "Post", Err: &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}}, ""},
		{errors.New("declined"), ""},
	} {
		if got := executor(t, returning(nil, c.err)).Run(t.Context(), exec.Call{Action: "charge"}); got.Failure.Effect != c.want {
			t.Errorf("%v: the effect is %q, want %q", c.err, got.Failure.Effect, c.want)
		}
	}
}
