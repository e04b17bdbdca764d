package process

import (
	"github.com/alecthomas/kong"
)

// SchedulerSettings are all those of cmd/scheduler.
type SchedulerSettings struct {
	Redis
	API
	MetricsListen string `env:"STRIDE_METRICS_LISTEN" placeholder:"ADDRESS" help:"Another address for /metrics, where it takes no token (default: none)."`
	Console
	Backlog
	Keeping
	Engine
	Logging
	Version kong.VersionFlag `help:"Print the version."`
}

// WorkerSettings are all those of cmd/worker.
type WorkerSettings struct {
	Redis
	Worker
	Listen string `env:"STRIDE_LISTEN" placeholder:"ADDRESS" help:"Address of /healthz, /readyz and /metrics (default: none)."`
	Engine
	Logging
	Version kong.VersionFlag `help:"Print the version."`
}
