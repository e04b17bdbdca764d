package engine

import (
	"context"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/asynqx"
)

// ServeOne is Serve for a single task.
func (s *Server) ServeOne(ctx context.Context) error {
	s.alive = ctx
	serving, stop := context.WithCancel(ctx)
	defer stop()
	return asynqx.Serve(serving, s.Store.Redis, s.ServerConfig, s.Store.Tasks.OnTake(true), func(ctx context.Context, t *asynq.Task, slot *asynqx.Slot) error {
		stop()
		return s.handle(ctx, t, slot)
	}, nil)
}

// StartUnchecked starts a run under any ID, as the first release did.
func (e *Engine) StartUnchecked(ctx context.Context, req Start) error {
	req.scheduled = true
	_, _, err := e.Start(ctx, req)
	return err
}
