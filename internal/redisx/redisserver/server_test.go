package redisserver_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/internal/testkit/redistest"
)

func start(t *testing.T, config redisserver.Config) (*redisserver.Server, *redis.Client) {
	t.Helper()
	server, err := redisserver.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	options, err := redis.ParseURL(server.URL())
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return server, client
}

func TestDurableAndClosedByPassword(t *testing.T) {
	ctx := t.Context()
	config := redisserver.Config{Dir: t.TempDir() + "/my data", Password: "p@ss \"wörd\"\nport 1"}
	server, client := start(t, config)
	for name, want := range map[string]string{
		"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction", "bind": "127.0.0.1",
	} {
		if got := client.ConfigGet(ctx, name).Val()[name]; got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	stranger := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer stranger.Close()
	if err := stranger.Ping(ctx).Err(); err == nil || !strings.Contains(err.Error(), "NOAUTH") {
		t.Errorf("PING with no password: %v", err)
	}

	client.Set(ctx, "key", "kept", 0)
	if err := server.Stop(ctx); err != nil {
		t.Fatal(err)
	}
	_, client = start(t, config)
	if got := client.Get(ctx, "key").Val(); got != "kept" {
		t.Errorf("after a restart, key = %q", got)
	}
}

func TestATornFileIsMendedAndHalfOfAScriptNeverApplied(t *testing.T) {
	redistest.RequireWholeWrites(t, func(t *testing.T, dir string) (*redis.Client, func(), error) {
		server, err := redisserver.Start(t.Context(), redisserver.Config{Dir: dir, Program: os.Getenv("STRIDE_TEST_REDIS_SERVER")})
		if err != nil {
			return nil, nil, err
		}
		client := redis.NewClient(&redis.Options{Addr: server.Addr()})
		t.Cleanup(func() {
			_ = client.Close()
			server.Kill()
		})
		return client, server.Kill, nil
	})
}

func TestPortInUse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, err = redisserver.Start(t.Context(), redisserver.Config{Dir: t.TempDir(), Port: listener.Addr().(*net.TCPAddr).Port})
	if err == nil || !strings.Contains(err.Error(), "port is in use") {
		t.Fatalf("got %v", err)
	}
}

func TestNotInstalled(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := redisserver.Start(t.Context(), redisserver.Config{Dir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), "install one") {
		t.Fatalf("got %v", err)
	}
}
