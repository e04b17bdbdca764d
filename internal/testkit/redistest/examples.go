package redistest

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/stride/stride/internal/redisx/redisserver"
)

// Main is the TestMain of a package whose examples need Redis. An example has no
// testing.TB to call Start with, so they share a server, which STRIDE_REDIS_URL names.
func Main(m *testing.M) {
	if err := runWithServer(m); err != nil {
		log.Fatal(err)
	}
}

func runWithServer(m *testing.M) error {
	dir, err := os.MkdirTemp("", "stride-examples")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	server, err := redisserver.Start(ctx, redisserver.Config{Dir: dir, Fsync: redisserver.FsyncEverySecond, Program: os.Getenv("STRIDE_TEST_REDIS_SERVER")})
	if err != nil {
		return err
	}
	defer server.Kill()
	if err := os.Setenv("STRIDE_REDIS_URL", server.URL()); err != nil {
		return err
	}
	m.Run() // the test binary exits with its code
	return nil
}
