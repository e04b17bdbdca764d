package asynqx

import (
	"context"
	_ "embed"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/redisx"
)

// Reschedule follows Library, and defines the Lua function of that name. A handler
// whose task it has moved must call [Slot.Rescheduled], and return nil.
//
//go:embed lua/reschedule.lua
var Reschedule string

var (
	//go:embed lua/hold.lua
	holdSource string
	//go:embed lua/unhold.lua
	unholdSource string
	//go:embed lua/held_bytes.lua
	heldBytesSource string

	holdScript      = redisx.NewScript(Library + Reschedule + holdSource)
	heldBytesScript = redisx.NewScript(Library + heldBytesSource)
	unholdScript    = redisx.NewScript(Library + unholdSource)
)

// heldSeconds is when a held task comes back by itself, as a last resort.
const heldSeconds = 3600

// Hold sets the slot's task aside until Unhold names the cause. That spends none
// of its retries. Unless Hold fails, the handler must return nil.
func (s *Slot) Hold(ctx context.Context, cause string) error {
	name, _ := asynq.GetQueueName(ctx)
	id, _ := asynq.GetTaskID(ctx)
	p, queue := s.feed.redis.Locate(name)
	if err := holdScript.Run(ctx, p, s.feed.redis.Shared, nil, queue, id, cause, heldSeconds).Err(); err != nil {
		return err
	}
	s.Rescheduled(ctx)
	return nil
}

// Rescheduled drops the acknowledgement of the slot's task. It could come after the
// task's next delivery, and delete it.
func (s *Slot) Rescheduled(ctx context.Context) {
	id, _ := asynq.GetTaskID(ctx)
	s.feed.acks.drop(id)
}

// Held returns the causes for which tasks of the intake are held.
func Held(ctx context.Context, r *redisx.Redis) ([]string, error) {
	return r.Pool.SMembers(ctx, r.Intake.Prefix+"held").Result()
}

// HeldBytes estimates the memory that the intake's tasks held for a cause take on a master.
func HeldBytes(ctx context.Context, r *redisx.Redis, h *redisx.Health, queue, cause string) (int64, error) {
	if master, err := r.Intake.Master(ctx); err != nil || r.IsCluster() && master.Options().Addr != h.Addr {
		return 0, err
	}
	return heldBytesScript.Try(ctx, r.Intake, r.Pool, nil, queue, cause).Int64()
}

// Unhold makes pending up to most of the intake's tasks that are held for a
// cause, oldest first.
func Unhold(ctx context.Context, r *redisx.Redis, queue, cause string, most int) error {
	return unholdScript.Run(ctx, r.Intake, r.Pool, nil, queue, cause, most).Err()
}
