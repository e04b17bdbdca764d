package redisx

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/stride/stride/internal/testkit/redistest"
)

func (f *fixture) RewriteAOFs(log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(f.Context())
	var done sync.WaitGroup
	done.Go(func() { f.redis.RewriteAOFs(ctx, log) })
	return func() { cancel(); done.Wait() }
}

func TestHalfOfAScriptIsNotAppliedAtASecondRestart(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.lua("redis.call('LPUSH', 'queue', ARGV[1])", "a")
	f.lua("redis.call('RPOP', 'queue') redis.call('SET', 'second', ARGV[1])", strings.Repeat("x", 100))
	f.server.Kill()
	f.server.TearAOF(50)
	f.server.Restart()
	f.lua("redis.call('LPUSH', 'queue', ARGV[1])", "b")

	defer f.RewriteAOFs(slog.New(slog.NewTextHandler(t.Output(), nil)))()
	redistest.Eventually(t, "the file to be rewritten", func() bool {
		return f.server.Count("aof_rewrites") == 1 && f.server.Count("aof_rewrite_in_progress") == 0
	})
	f.server.Restart()
	f.pending("b", "a")
}

// lines is a log's output.
type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestARefusedRewriteIsLogged(t *testing.T) {
	t.Parallel()
	f, logged := newFixture(t), make(lines, 100)
	f.check(f.server.Client().ACLSetUser(t.Context(), "default", "-bgrewriteaof").Err())
	defer f.RewriteAOFs(slog.New(slog.NewTextHandler(logged, nil)))()
	redistest.Eventually(t, "a warning", func() bool { return len(logged) > 0 })
	if line := <-logged; !strings.Contains(line, "refused BGREWRITEAOF") || !strings.Contains(line, "NOPERM") {
		t.Error(line)
	}
}
