package process

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// Redis says where Redis is.
type Redis struct {
	RedisURL string `env:"STRIDE_REDIS_URL" default:"redis://127.0.0.1:6379" placeholder:"URL" help:"A redis://, rediss://, redis+sentinel://, redis+cluster:// or unix:// URL."`
}

// Logging says what a process writes to its standard error.
type Logging struct {
	LogLevel  string `env:"STRIDE_LOG_LEVEL" default:"info" help:"One of debug, info, warn and error."`
	LogFormat string `env:"STRIDE_LOG_FORMAT" default:"text" help:"Either text or json."`
}

// Engine holds the settings that schedulers and workers share.
type Engine struct {
	ThrowawayRedis  bool          `env:"STRIDE_THROWAWAY_REDIS" help:"Accept a Redis that would lose runs: one that evicts keys, or has neither an append-only file nor a replica."`
	Inline          bool          `env:"STRIDE_INLINE" default:"true" negatable:"" help:"Take the step after a lone node in that node's own commit (default: on)."`
	ShutdownTimeout time.Duration `env:"STRIDE_SHUTDOWN_TIMEOUT" default:"25s" help:"How long work under way gets to finish after SIGTERM."`
}

// Validate is called by kong.
func (e *Engine) Validate() error {
	if e.ShutdownTimeout <= 0 {
		return errors.New("--shutdown-timeout (STRIDE_SHUTDOWN_TIMEOUT): it must be more than 0s")
	}
	return nil
}

// API holds the settings of a scheduler's HTTP API.
type API struct {
	Listen     string `env:"STRIDE_LISTEN" default:"127.0.0.1:8480" help:"Address of the HTTP API; empty for none."`
	AdminToken string `env:"STRIDE_ADMIN_TOKEN" placeholder:"TOKEN" help:"The first bearer token of the API. With none, only stored tokens work."`
}

// Backlog bounds the work that may wait.
type Backlog struct {
	MaxBacklog int `env:"STRIDE_MAX_BACKLOG" default:"100000" help:"Pending tasks in a queue at which new runs that use it are refused."`
}

// Worker holds the settings that only a worker has.
type Worker struct {
	Queues      string   `env:"STRIDE_QUEUES" default:"default" help:"Queues to work on, with optional weights, as in default,payments=3."`
	Concurrency int      `env:"STRIDE_CONCURRENCY" default:"256" help:"Calls at a time."`
	Endpoint    []string `sep:"none" placeholder:"NAME=URL" help:"Base URL behind an http action's endpoint; repeatable ($STRIDE_ENDPOINT_<NAME>, with credentials in $STRIDE_ENDPOINT_<NAME>_HEADERS, and limits for all workers together in _RATE and _CONCURRENCY)."`
	Channel     []string `sep:"none" placeholder:"NAME=URL" help:"Webhook or SMTP URL behind a channel; repeatable ($STRIDE_CHANNEL_<NAME>, with a webhook's secret in $STRIDE_CHANNEL_<NAME>_SECRET, and limits in _RATE and _CONCURRENCY)."`
	PublicURL   string   `env:"STRIDE_PUBLIC_URL" placeholder:"URL" help:"Where people reach a scheduler, for the links in mail (default: http://127.0.0.1:8480)."`
}

// Config describes the worker that the settings and the environment ask for.
func (w *Worker) Config(redisURL string, engine Engine, log *slog.Logger) (cfg worker.Config, err error) {
	cfg = worker.Config{
		RedisURL: redisURL, Concurrency: w.Concurrency, Logger: log, PublicURL: w.PublicURL,
		ThrowawayRedis: engine.ThrowawayRedis, DisableInline: !engine.Inline, ShutdownTimeout: engine.ShutdownTimeout,
	}
	if cfg.Queues, err = parseQueues(w.Queues); err != nil {
		return cfg, err
	}
	if cfg.Endpoints, err = readNamed(named.Endpoint, w.Endpoint, tasks.EndpointsFromEnv); err != nil {
		return cfg, err
	}
	cfg.Channels, err = readNamed(named.Channel, w.Channel, worker.ChannelsFromEnv)
	return cfg, err
}

func parseQueues(list string) (map[string]int, error) {
	queues := map[string]int{}
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		name, text, weighted := strings.Cut(entry, "=")
		if !weighted {
			text = "1"
		}
		weight, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("--queues (STRIDE_QUEUES): in %q, the weight must be a whole number", entry)
		}
		name = strings.TrimSpace(name)
		if _, twice := queues[name]; twice {
			return nil, fmt.Errorf("--queues (STRIDE_QUEUES): %q is listed twice", name)
		}
		queues[name] = weight
	}
	return queues, nil
}

func readNamed[T any](kind named.Kind, flags []string, fromEnv func([]string) (map[string]T, error)) (map[string]T, error) {
	environ, err := kind.WithFlags(os.Environ(), flags)
	if err != nil {
		return nil, err
	}
	return fromEnv(environ)
}
