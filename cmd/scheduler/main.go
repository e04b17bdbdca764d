// Command scheduler advances runs and serves Stride's HTTP API.
package main

import (
	"context"
	"log/slog"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/internal/process"
	"github.com/stride/stride/observability"
	"github.com/stride/stride/scheduler"
)

type settings struct {
	process.Redis
	process.API
	process.Console
	process.Backlog
	process.Keeping
	process.Engine
	process.Logging
}

func main() {
	var s settings
	command := kong.Parse(&s, kong.Description("Advance Stride's runs and serve its HTTP API. Any number of schedulers may share a Redis."))
	command.FatalIfErrorf(process.Run("stride-scheduler", s.Logging, s.serve))
}

func (s *settings) serve(ctx context.Context, log *slog.Logger) error {
	return scheduler.Run(ctx, scheduler.Config{
		RedisURL: s.RedisURL, Listen: s.Listen, AdminToken: s.AdminToken, Metrics: observability.Metrics,
		ThrowawayRedis: s.ThrowawayRedis, MaxBacklog: s.MaxBacklog,
		Keeping:       scheduler.Keeping{ArchiveURL: s.ArchiveURL, ArchiveAfter: s.ArchiveAfter.Duration, Retention: s.Retention.Duration},
		DisableInline: !s.Inline, ShutdownTimeout: s.ShutdownTimeout, Logger: log,
		Console: scheduler.Console{PublicURL: s.PublicURL, JaegerURL: s.JaegerURL, OIDC: scheduler.OIDC(s.OIDC)},
		Ready:   func(addr string) { log.Info("scheduler ready", "addr", addr) },
	})
}
