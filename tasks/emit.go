package tasks

import (
	"context"
	"fmt"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/jsonx"
)

const maxEmitBytes = 64 << 10

// Emit adds a value of up to 64 KiB, such as a token of streamed text, to the
// run's history as an `output` event, which watchers see before the action
// returns. It blocks while earlier values wait to be recorded. Outside an
// action it does nothing.
func Emit(ctx context.Context, value any) error { return record(ctx, flow.Output, value) }

const progressEvery = 250 * time.Millisecond

// Progress says how far a long action has come. The run's waiting_on shows the
// last value, and the history each. Values that come within 250 ms of the last
// are dropped, so it may be called in a tight loop. Otherwise it works as [Emit].
func Progress(ctx context.Context, value any) error {
	last, now := &call.ScopeOf(ctx).LastProgress, time.Now().UnixMilli()
	if before := last.Load(); now-before < progressEvery.Milliseconds() || !last.CompareAndSwap(before, now) {
		return nil
	}
	return record(ctx, flow.NodeProgress, value)
}

func record(ctx context.Context, kind flow.EventType, value any) error {
	emit := call.ScopeOf(ctx).Emit
	if emit == nil {
		return nil
	}
	encoded, err := jsonx.Encode(value)
	if err != nil {
		return fmt.Errorf("%w value to emit: %w", flow.ErrInvalid, err)
	}
	if len(encoded) > maxEmitBytes {
		return fmt.Errorf("value to emit %w: the limit is %d KiB", flow.ErrTooLarge, maxEmitBytes>>10)
	}
	return emit(ctx, kind, encoded)
}
