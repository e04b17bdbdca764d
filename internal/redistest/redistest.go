// Package redistest gives each test a real Redis server of its own.
package redistest

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisserver"
)

const (
	patience  = 60 * time.Second
	firstPoll = time.Millisecond
	lastPoll  = 25 * time.Millisecond
)

// Option adjusts a server before it starts.
type Option func(*redisserver.Config)

// FsyncAlways makes the server sync every write before it answers. Without it
// the server syncs once a second.
func FsyncAlways() Option {
	return func(config *redisserver.Config) { config.Fsync = redisserver.FsyncAlways }
}

// Server is a Redis server that lives as long as its test. Call Kill and
// Restart from the test's goroutine; the rest is safe from any.
type Server struct {
	tb        testing.TB
	config    redisserver.Config
	process   *redisserver.Server
	addr, url string
	client    *redis.Client
}

// Start runs an empty server, and fails the test if it cannot.
func Start(tb testing.TB, options ...Option) *Server {
	tb.Helper()
	s := &Server{tb: tb, config: redisserver.Config{Dir: tb.TempDir(), Fsync: redisserver.FsyncEverySecond}}
	for _, option := range options {
		option(&s.config)
	}
	s.launch()
	s.config.Port, s.addr, s.url = s.process.Port(), s.process.Addr(), s.process.URL()
	s.client = redis.NewClient(&redis.Options{Addr: s.addr})
	tb.Cleanup(func() {
		_ = s.client.Close() // the test may have closed it
		s.Kill()
	})
	return s
}

func (s *Server) launch() {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	process, err := redisserver.Start(ctx, s.config)
	if err != nil {
		s.tb.Fatal(err)
	}
	s.process = process
}

// URL returns the server's redis:// URL.
func (s *Server) URL() string { return s.url }

// Addr returns the server's host:port.
func (s *Server) Addr() string { return s.addr }

// Client returns the server's one shared client, which is closed with the test.
func (s *Server) Client() *redis.Client { return s.client }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() { s.process.Kill() }

// Restart kills the server if it is running, and starts it again on the same
// port and data.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	s.launch()
}

// Eventually polls cond until it holds, and fails the test after a minute.
func Eventually(tb testing.TB, what string, cond func() bool) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for pause := firstPoll; !cond(); pause = min(2*pause, lastPoll) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited %v for: %s", patience, what)
		}
		time.Sleep(pause)
	}
}
