// Command scheduler advances runs and serves Stride's HTTP API.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/server/httpserver"
	"github.com/stride/stride/observability"
	"github.com/stride/stride/scheduler"
)

type settings struct{ process.SchedulerSettings }

func main() {
	var s settings
	command := kong.Parse(&s, kong.Vars{"version": engine.Version()},
		kong.Description("Advance Stride's runs and serve its HTTP API. Any number of schedulers may share a Redis."))
	command.FatalIfErrorf(process.Run("stride-scheduler", s.Logging, s.serve))
}

func (s *settings) serve(ctx context.Context, log *slog.Logger) error {
	parts, ctx := errgroup.WithContext(ctx)
	if s.MetricsListen != "" {
		listener, err := net.Listen("tcp", s.MetricsListen)
		if err != nil {
			return fmt.Errorf("--metrics-listen (STRIDE_METRICS_LISTEN): %w", err)
		}
		log.Info("serving metrics", "addr", listener.Addr().String())
		mux := http.NewServeMux()
		mux.HandleFunc("GET /metrics", observability.Metrics)
		parts.Go(func() error { return httpserver.Serve(ctx, listener, mux, time.Second, log) })
	}
	parts.Go(func() error { return scheduler.Run(ctx, s.config(log)) })
	return parts.Wait()
}

func (s *settings) config(log *slog.Logger) scheduler.Config {
	return scheduler.Config{
		RedisURL: s.RedisURL, Listen: s.Listen, AdminToken: s.AdminToken, Metrics: observability.Metrics,
		ThrowawayRedis: s.ThrowawayRedis, MaxBacklog: s.MaxBacklog,
		Keeping:       scheduler.Keeping{ArchiveURL: s.ArchiveURL, ArchiveAfter: s.ArchiveAfter.Duration, Retention: s.Retention.Duration},
		DisableInline: !s.Inline, ShutdownTimeout: s.ShutdownTimeout, Logger: log,
		Console: scheduler.Console{PublicURL: s.PublicURL, JaegerURL: s.JaegerURL, OIDC: scheduler.OIDC(s.OIDC)},
		Ready:   func(addr string) { log.Info("scheduler ready", "addr", addr) },
	}
}
