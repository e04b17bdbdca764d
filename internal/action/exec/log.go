package exec

import (
	"cmp"
	"log/slog"

	"github.com/stride/stride/internal/telemetry"
)

// LogTo replaces the default logger. Call it before the first attempt.
func (e *Executor) LogTo(log *slog.Logger) {
	for _, a := range e.actions {
		a.log = log
	}
}

// logger adds the run, node and trace of a line's context.
func (a *action) logger() *slog.Logger {
	return slog.New(telemetry.Correlated(cmp.Or(a.log, slog.Default()).Handler()))
}
