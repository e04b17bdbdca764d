package observability

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/stride/stride/internal/telemetry"
)

// NewLogger returns a logger that writes to w. The level is debug, info, warn
// or error, and the format text or json; empty means info and text. A line that is
// logged with an action's context gets its run, node and trace_id.
func NewLogger(w io.Writer, level, format string) (*slog.Logger, error) {
	var threshold slog.Level
	if threshold.UnmarshalText([]byte(cmp.Or(level, "info"))) != nil {
		return nil, fmt.Errorf("log level: expected debug, info, warn or error, got %q", level)
	}
	options := &slog.HandlerOptions{Level: threshold}
	switch strings.ToLower(format) {
	case "", "text":
		return slog.New(telemetry.Correlated(slog.NewTextHandler(w, options))), nil
	case "json":
		return slog.New(telemetry.Correlated(slog.NewJSONHandler(w, options))), nil
	default:
		return nil, fmt.Errorf("log format: expected text or json, got %q", format)
	}
}
