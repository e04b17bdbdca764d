package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/telemetry"
	"github.com/stride/stride/tasks"
)

// DefaultShutdownTimeout fits within Kubernetes' default grace period of 30 s.
const DefaultShutdownTimeout = 25 * time.Second

// lastReports is how long abandoned calls get to be reported at shutdown.
const lastReports = time.Second

// Server handles Stride's tasks. A task is acknowledged only after its report is
// in Redis, or is known not to be wanted.
type Server struct {
	*Engine
	asynqx.ServerConfig
	// Executor runs calls. A scheduler has none.
	Executor *exec.Executor
	// Inline lets a task that is alone commit its own step, and so saves a drain.
	Inline bool
	// Halts, if not nil, is told why the server takes no tasks, and nil when it goes on.
	Halts func(error)

	// alive outlasts each task's context: a result is worth reporting even after
	// Asynq has given up on its task.
	alive    context.Context // Asynq gives handlers only the task's context
	handlers sync.RWMutex    // each handler holds it for reading
	outputs  outputs
}

// Serve handles tasks until ctx ends, and then shuts down gracefully.
func (s *Server) Serve(ctx context.Context, ready func()) error {
	alive, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	s.alive = alive
	s.Store.Checks.OnHalt(s.reportHalt)
	if err := redisx.Retry(ctx, func() error { return s.Store.Watches.Listen(ctx) }); err != nil {
		return UnlessStopped(ctx, err)
	}
	halted, err := s.registerHalted()
	if err != nil {
		return err
	}
	defer func() { _ = halted.Unregister() }() // nothing depends on it at shutdown
	if s.Executor == nil {
		gauges, err := s.registerGauges()
		if err != nil {
			return err
		}
		defer func() { _ = gauges.Unregister() }() // nothing depends on it at shutdown
	} else {
		s.Executor.LogTo(s.Logger)
	}
	err = asynqx.Serve(ctx, s.Store.Redis, s.ServerConfig, s.Store.Tasks.OnTake(s.Inline), s.handle, ready)
	defer time.AfterFunc(lastReports, stop).Stop()
	s.handlers.Lock() // waits for the handlers that Asynq has abandoned
	defer s.handlers.Unlock()
	return err
}

func (s *Server) reportHalt(err error) {
	if err != nil {
		s.Logger.Error("stopped taking work", "error", err)
	} else {
		s.Logger.Info("Redis is in order; taking work again")
	}
	if s.Halts != nil {
		s.Halts(err)
	}
}

func (s *Server) handle(ctx context.Context, t *asynq.Task, slot *asynqx.Slot) (err error) {
	exec.GrowStack[[12 << 10]byte]() // what a step needs
	s.handlers.RLock()
	defer s.handlers.RUnlock()
	switch kind := t.Type(); {
	case kind == tasks.TypeStart:
		err = s.handleStart(telemetry.Continue(ctx, t.Headers()[asynqx.TraceHeader]), t, slot)
	case kind == store.TypeDrain:
		err = s.handleDrain(ctx, t)
	case strings.HasPrefix(kind, store.TypePrefix):
		err = s.observeNode(ctx, t, slot)
	default:
		err = dead(fmt.Errorf("unknown task type %q: a run starts with %q", kind, tasks.TypeStart))
	}
	if errors.Is(err, store.ErrStale) {
		return nil
	}
	if err != nil && s.alive.Err() == nil {
		s.logFailure(ctx, t, err)
	}
	return err
}

func (s *Server) observeNode(ctx context.Context, t *asynq.Task, slot *asynqx.Slot) error {
	began := time.Now()
	ctx, span := s.nodeSpan(ctx, t)
	err := s.handleNode(ctx, t, slot)
	if err == nil {
		s.meters.nodeHandled(ctx, t.Type(), began)
	}
	endNodeSpan(span, err)
	return err
}

func (s *Server) logFailure(ctx context.Context, t *asynq.Task, err error) {
	log, parent := s.Logger, t.Headers()[asynqx.TraceHeader]
	if run := runOfTask(ctx); run != "" && t.Type() != tasks.TypeStart {
		log, ctx = log.With("run", run), s.inTrace(ctx, run, parent)
	} else {
		ctx = telemetry.Continue(ctx, parent)
	}
	id, _ := asynq.GetTaskID(ctx)
	log.Warn("a task failed", telemetry.TraceID(ctx), "task", id, "type", t.Type(), "error", err)
}

// deadError has Asynq archive a task, with only the cause as its message.
type deadError struct{ error }

func (deadError) Is(target error) bool { return target == asynq.SkipRetry }

func dead(cause error) error { return deadError{cause} }
