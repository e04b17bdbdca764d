package asynqx

import (
	"context"
	"sync/atomic"

	"github.com/hibiken/asynq"
)

// Slot is the place of a task among its server's handlers.
type Slot struct {
	// Taken is what OnTake returned for the task, or what came with PassTo.
	Taken any

	feed                *feed
	collected, released atomic.Bool
}

type slotKey struct{}

func (f *feed) newSlot(ctx context.Context) context.Context {
	return context.WithValue(ctx, slotKey{}, &Slot{feed: f})
}

// slotOf returns the slot of the task that ctx belongs to.
func slotOf(ctx context.Context) *Slot {
	s := ctx.Value(slotKey{}).(*Slot)
	if !s.collected.Swap(true) {
		id, _ := asynq.GetTaskID(ctx)
		s.Taken, _ = s.feed.taken.LoadAndDelete(id)
	}
	return s
}

func (s *Slot) release() {
	if !s.released.Swap(true) {
		s.feed.addFree(1)
	}
}

// PassTo gives the slot to a new task, which Asynq then delivers with no trip
// through its queue. activate puts the task in Redis, by the Lua function of
// that name, and returns it, or no message if it could not. PassTo returns false,
// without calling it, if this server cannot take the task.
func (s *Slot) PassTo(queue string, activate func() (id string, message []byte, taken any)) bool {
	f := s.feed
	if f.weights[queue] == 0 || f.redis.Halted() != nil || !f.senders.TryRLock() {
		return false
	}
	defer f.senders.RUnlock()
	if f.serving.Err() != nil || s.released.Swap(true) {
		return false
	}
	if id, message, taken := activate(); message != nil {
		f.deliver(id, message, taken)
	} else {
		f.addFree(1)
	}
	return true
}
