package tasks

import (
	"context"
	"time"

	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/step"
)

// CallbackToken returns the token by which anyone who may use the API can finish
// this node's call: see [Later]. It is the same on every attempt. Outside an
// action it returns "".
func CallbackToken(ctx context.Context) string {
	if scope := call.ScopeOf(ctx); scope.Key != "" {
		return step.CallbackToken(scope.Run, scope.Branch, scope.Key)
	}
	return ""
}

// Later, returned as an action's error, says that the work goes on elsewhere,
// and that whoever was given [CallbackToken] will send the result. The node holds
// no handler meanwhile. If nothing comes within the timeout, the attempt has
// timed out.
func Later(timeout time.Duration) error { return &call.LaterError{Timeout: max(timeout, minPostpone)} }
