package scheduler_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
)

func TestNoListenMeansNoHTTP(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	addr := "never ready"
	err := scheduler.Run(ctx, scheduler.Config{RedisURL: redistest.Start(t).URL(), Ready: func(bound string) {
		addr = bound
		stop()
	}})
	if err != nil || addr != "" {
		t.Errorf("address %q: %v", addr, err)
	}
}

func TestAliveButNotReadyBeforeRedis(t *testing.T) {
	redis := redistest.Start(t)
	redis.Kill()
	occupant, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	cfg := scheduler.Config{RedisURL: redis.URL(), Listen: occupant.Addr().String(), AdminToken: apitest.Token, Logger: slog.New(slog.DiscardHandler)}
	if scheduler.Run(t.Context(), cfg) == nil {
		t.Fatal("a port in use was accepted")
	}
	_ = occupant.Close()

	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- scheduler.Run(ctx, cfg) }()
	api := apitest.New(t, cfg.Listen)
	redistest.Eventually(t, "the scheduler to be alive", func() bool { return api.Get("/healthz").Status == http.StatusOK })
	api.Get("/readyz").Want(http.StatusServiceUnavailable)
	api.Get("/v1/runs").Want(http.StatusServiceUnavailable)
	redis.Restart()
	redistest.Eventually(t, "the API to answer", func() bool { return api.Get("/v1/runs").Status == http.StatusOK })
	stop()
	if err := <-done; err != nil {
		t.Error(err)
	}
}
