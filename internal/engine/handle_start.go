package engine

import (
	"context"
	"errors"
	"net/http"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step/wire"
)

// handleStart starts a run for a service that has only Asynq. With no ID of its
// own, the run takes the task's, so that a redelivery starts nothing.
func (s *Server) handleStart(ctx context.Context, t *asynq.Task, slot *asynqx.Slot) error {
	start, err := wire.ParseStart(t.Payload())
	if err != nil {
		return dead(err)
	}
	if start.ID == "" {
		start.ID, _ = asynq.GetTaskID(ctx)
	}
	err = redisx.Retry(ctx, func() error {
		_, _, err := s.Start(ctx, Start{Start: start, Queued: true})
		if overload, ok := errors.AsType[*overload](err); ok {
			return slot.Hold(ctx, overload.cause)
		}
		return err
	})
	if refused(err) {
		return dead(err)
	}
	return err
}

// refused reports whether asking again would get the same answer.
func refused(err error) bool {
	status, _ := wire.StatusOf(err)
	return status < http.StatusTooManyRequests
}
