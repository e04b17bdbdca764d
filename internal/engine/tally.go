package engine

import (
	"context"
	"sync"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// tallyDelay is how long counts gather in a process, so that no commit writes any.
const tallyDelay = time.Second

// tally holds the counts that this process has yet to send.
type tally struct {
	mu     sync.Mutex
	counts store.Activity
	timer  *time.Timer // nil while there is nothing to send
}

// count notes what a commit has started, ended or decided.
func (e *Engine) count(state *step.State, events []flow.Event) {
	var add store.Activity
	for i := range events {
		switch event := &events[i]; event.Type {
		case flow.RunStarted, flow.RunForked:
			add.Started++
		case flow.RunEnded:
			add.Ended++
		case flow.ApprovalDecided:
			if _, requested, ok := state.SettledApproval(event.ID); ok && event.Change != nil && event.Change.Status != "" {
				add.Decided, add.WaitedMillis = add.Decided+1, add.WaitedMillis+event.At.Sub(requested).Milliseconds()
			}
		}
	}
	if add == (store.Activity{}) {
		return
	}
	t := &e.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.Started += add.Started
	t.counts.Ended += add.Ended
	t.counts.Decided += add.Decided
	t.counts.WaitedMillis += add.WaitedMillis
	if t.timer == nil {
		t.timer = time.AfterFunc(tallyDelay, e.sendTally)
	}
}

func (e *Engine) sendTally() {
	t := &e.tally
	t.mu.Lock()
	counts, timer := t.counts, t.timer
	t.counts, t.timer = store.Activity{}, nil
	t.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), asideTimeout)
	defer cancel()
	_ = e.Store.Stats.AddCounts(ctx, counts) // an outage leaves a dip in a chart
}

// Close sends the last counts, and closes every connection.
func (e *Engine) Close() error {
	e.sendTally()
	return e.Store.Close()
}
