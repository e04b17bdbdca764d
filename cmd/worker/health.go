package main

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/observability"
)

const probeTimeout = 2 * time.Second

// health answers a supervisor's probes, and Prometheus.
type health struct {
	redisURL string
	working  context.Context // ends when shutdown begins
	started  atomic.Bool
	halt     atomic.Pointer[error]
}

func (h *health) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", observability.Metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		switch halt := h.halt.Load(); {
		case h.working.Err() != nil:
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		case halt != nil && *halt != nil:
			http.Error(w, (*halt).Error(), http.StatusServiceUnavailable)
		case !h.started.Load() || !h.reachesRedis(r.Context()):
			http.Error(w, "Redis is out of reach", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	})
	return mux
}

func (h *health) reachesRedis(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	redis, err := redisx.Dial(ctx, h.redisURL)
	if err != nil {
		return false
	}
	defer redis.Close()
	return redis.Pool.Ping(ctx).Err() == nil // refused while Redis loads its data
}
