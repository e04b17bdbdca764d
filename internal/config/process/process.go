// Package process holds what Stride's long-running programs share: their
// settings, as structs for kong to embed, and their start and stop. It must not
// import package scheduler, or every worker would link the API.
package process

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/observability"
)

// Run sets up logs, metrics and traces for a service, and calls serve with a context that
// SIGINT or SIGTERM ends. A second signal ends the process at once.
func Run(service string, logging Logging, serve func(context.Context, *slog.Logger) error) error {
	log, err := observability.NewLogger(os.Stderr, logging.LogLevel, logging.LogFormat)
	if err != nil {
		return err
	}
	slog.SetDefault(log)
	redis.SetLogger(redisLogger{log})

	ctx, release := untilSignal(log)
	defer release()
	flush, err := observability.Setup(ctx, service)
	if err != nil {
		return err
	}
	defer func() {
		if err := flush(ctx); err != nil {
			log.Warn("telemetry failed", "error", err)
		}
	}()
	return serve(ctx, log)
}

func untilSignal(log *slog.Logger) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		for range signals {
			if ctx.Err() != nil {
				log.Warn("exiting at once; a scheduler will requeue what this process held")
				os.Exit(1)
			}
			cancel()
			log.Info("shutting down; a second signal exits at once")
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}

// redisLogger keeps go-redis, which reports every failed dial, out of the usual
// log. Stride reports an outage itself.
type redisLogger struct{ log *slog.Logger }

func (l redisLogger) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}
