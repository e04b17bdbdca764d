// Command worker runs Stride's built-in actions. To run Go actions of your own,
// write a main that calls worker.Run.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/server/httpserver"
	"github.com/stride/stride/worker"
)

type settings struct{ process.WorkerSettings }

func main() {
	var s settings
	command := kong.Parse(&s, kong.Vars{"version": engine.Version()},
		kong.Description("Run Stride's built-in actions. Any number of workers may share a Redis."))
	command.FatalIfErrorf(process.Run("stride-worker", s.Logging, s.serve))
}

func (s *settings) serve(ctx context.Context, log *slog.Logger) error {
	cfg, err := s.Config(s.RedisURL, s.Engine, log)
	if err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	// A worker that is finishing its calls is still alive, and must say so.
	probing, stopProbing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopProbing()
	health := &health{redisURL: s.RedisURL, working: ctx}
	addr := ""
	if s.Listen != "" {
		listener, err := net.Listen("tcp", s.Listen)
		if err != nil {
			return fmt.Errorf("--listen (STRIDE_LISTEN): %w", err)
		}
		addr = listener.Addr().String()
		parts.Go(func() error { return httpserver.Serve(probing, listener, health.handler(), probeTimeout, log) })
	}
	cfg.Halted = func(reason error) { health.halt.Store(&reason) }
	cfg.Ready = func() {
		health.started.Store(true)
		log.Info("worker ready", "addr", addr, "queues", s.Queues, "concurrency", s.Concurrency)
	}
	parts.Go(func() error {
		defer stopProbing()
		return worker.Run(ctx, cfg)
	})
	return parts.Wait()
}
