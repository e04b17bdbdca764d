package test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// composeRedis is Compose's Redis with no container, on loopback.
type composeRedis struct {
	*exec.Cmd
	client *redis.Client
	exited chan struct{}
}

func startComposeRedis(t *testing.T, dir string) (*composeRedis, error) {
	service := readCompose(t)["redis"]
	if !slices.Equal(service.Entrypoint, []string{"bash", "/etc/stride/redis.sh", "docker-entrypoint.sh"}) {
		t.Fatalf("Redis's entrypoint is %q", service.Entrypoint)
	}
	script, port := stridetest.Must(filepath.Abs("../deploy/compose/redis.sh"))(t), strconv.Itoa(stridetest.Must(redisserver.FreePort(t.Context()))(t))
	r := &composeRedis{Cmd: exec.Command("bash", slices.Concat([]string{script}, service.Command, []string{"--bind", "127.0.0.1", "--port", port})...), exited: make(chan struct{})}
	r.Dir, r.Stdout, r.Stderr, r.SysProcAttr = dir, t.Output(), t.Output(), &syscall.SysProcAttr{Setpgid: true}
	r.Env = append(r.Environ(), "TMPDIR="+dir)
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = r.Wait() // ProcessState has the outcome
		close(r.exited)
	}()
	t.Cleanup(r.crash)
	r.client = redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + port, Password: apitest.Token, DialerRetries: 1, MaxRetries: -1})
	t.Cleanup(func() { _ = r.client.Close() })
	redistest.Eventually(t, "Redis to answer or exit", func() bool { return r.hasExited() || r.client.Ping(t.Context()).Err() == nil })
	if r.hasExited() {
		return r, errors.New(r.ProcessState.String())
	}
	return r, nil
}

func (r *composeRedis) hasExited() bool {
	select {
	case <-r.exited:
		return true
	default:
		return false
	}
}

func (r *composeRedis) crash() {
	if !r.hasExited() {
		_ = syscall.Kill(-r.Process.Pid, syscall.SIGKILL) // it may have just ended
	}
	<-r.exited
}

func TestComposesRedisComesBackFromATornFileWithNoHalfOfAScript(t *testing.T) {
	t.Parallel()
	redistest.RequireWholeWrites(t, func(t *testing.T, dir string) (*redis.Client, func(), error) {
		r, err := startComposeRedis(t, dir)
		return r.client, r.crash, err
	})
}

func TestComposesRedisStopsCleanly(t *testing.T) {
	t.Parallel()
	r := stridetest.Must(startComposeRedis(t, t.TempDir()))(t)
	if err := r.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	redistest.Eventually(t, "Redis to exit", r.hasExited)
	if !r.ProcessState.Success() || r.client.Ping(t.Context()).Err() == nil {
		t.Errorf("it ended with %v", r.ProcessState)
	}
}
