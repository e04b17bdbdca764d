package cli

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// quickExit drops the second that the race detector sleeps when a process ends.
const quickExit = "GORACE=atexit_sleep_ms=0"

// TestMain puts `stride` on PATH.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"stride": func() {
		os.Exit(Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}})
}

// TestScripts gives each script a Stride of its own, on a real Redis.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(scripts) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			api, finance := startStack(t)
			testscript.Run(t, testscript.Params{Files: []string{script}, Setup: func(env *testscript.Env) error {
				env.Vars = append(env.Vars, quickExit, "TZ=UTC", "STRIDE_URL="+api.base, "STRIDE_TOKEN="+api.token, "FINANCE="+finance)
				return os.WriteFile(filepath.Join(env.WorkDir, "purchase.yaml"), purchase.Definition, 0o600)
			}})
		})
	}
}

func startStack(t *testing.T) (api *remote, financeURL string) {
	return startStackOn(t, redistest.Start(t).URL())
}

func startStackOn(t *testing.T, redisURL string) (api *remote, financeURL string) {
	finance := httptest.NewServer(new(purchase.Finance).Handler())
	t.Cleanup(finance.Close)
	ready, stopped := make(chan *remote), make(chan error, 1)
	go func() {
		stopped <- withStack(t.Context(),
			scheduler.Config{RedisURL: redisURL, Listen: anyLoopbackPort, AdminToken: "a-token-for-this-test-only"},
			worker.Config{RedisURL: redisURL, Endpoints: map[string]tasks.Endpoint{"finance": {URL: finance.URL}}},
			func(ctx context.Context, api *remote) error {
				ready <- api
				<-ctx.Done()
				return nil
			})
	}()
	select {
	case api = <-ready:
	case err := <-stopped:
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	return api, finance.URL
}
