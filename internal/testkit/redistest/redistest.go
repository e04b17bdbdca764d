// Package redistest gives each test a real Redis of its own: one server, a master
// with replicas and sentinels, or a cluster. All listen on loopback only.
//
// The variable STRIDE_TEST_REDIS_SERVER names the program to run, in place of the
// redis-server on PATH.
package redistest

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx/redisserver"
)

const (
	patience  = 60 * time.Second
	firstPoll = time.Millisecond
	lastPoll  = 25 * time.Millisecond

	loopback = "127.0.0.1"
)

// Server is a Redis server that lives as long as its test. Call Kill and
// Restart from the test's goroutine; the rest is safe from any.
type Server struct {
	tb      testing.TB
	config  redisserver.Config
	process *redisserver.Server
	url     url.URL
	client  *redis.Client
	busPort int // in a cluster
}

// Start runs an empty server, and fails the test if it cannot.
func Start(tb testing.TB, options ...Option) *Server {
	tb.Helper()
	s := &Server{tb: tb, url: url.URL{Scheme: "redis"}}
	s.config = redisserver.Config{Dir: tb.TempDir(), Fsync: redisserver.FsyncEverySecond, Program: os.Getenv("STRIDE_TEST_REDIS_SERVER")}
	s.config.Settings = []string{"aof-load-truncated yes"} // as most users have it
	for _, option := range options {
		option(s)
	}
	s.launch()
	s.config.Port = s.process.Port()
	s.url.Host = cmp.Or(s.url.Host, s.Addr())
	s.client = redis.NewClient(&redis.Options{Addr: s.Addr(), DialerRetries: 1})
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
	check(s.tb, err)
	s.process = process
}

// URL returns the URL that Stride is to be given.
func (s *Server) URL() string { return s.url.String() }

// Addr returns the server's host:port, on which there is no TLS.
func (s *Server) Addr() string { return address(s.config.Port) }

// Client returns the server's one shared client, which may do anything and is
// closed with the test.
func (s *Server) Client() *redis.Client { return s.client }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() { s.process.Kill() }

// TearAOF cuts bytes off the append-only file of a server that has been killed, as
// a crash in the middle of a write does.
func (s *Server) TearAOF(bytes int64) {
	s.tb.Helper()
	last := LastAOF(s.tb, s.config.Dir)
	info, err := os.Stat(last)
	check(s.tb, err)
	check(s.tb, os.Truncate(last, info.Size()-bytes))
}

// Restart kills the server if it is running, and starts it again on the same
// port and data.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	s.launch()
}

// Empty restarts the server with no data, as on a new volume. bringBack restarts it with the old.
func (s *Server) Empty() (bringBack func()) {
	s.tb.Helper()
	full := s.config.Dir
	s.config.Dir = s.tb.TempDir()
	s.Restart()
	return func() {
		s.config.Dir = full
		s.Restart()
	}
}

// Info returns a field of INFO, or "" if the server does not answer.
func (s *Server) Info(field string) string {
	for _, section := range s.client.InfoMap(s.tb.Context()).Val() {
		if value, ok := section[field]; ok {
			return value
		}
	}
	return ""
}

// Count is Info for a number.
func (s *Server) Count(field string) int {
	n, _ := strconv.Atoi(s.Info(field)) // no answer counts as 0
	return n
}

func (s *Server) do(args ...any) {
	s.tb.Helper()
	check(s.tb, s.client.Do(s.tb.Context(), args...).Err())
}

func (s *Server) freePort() int {
	port, err := redisserver.FreePort(s.tb.Context())
	check(s.tb, err)
	return port
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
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
