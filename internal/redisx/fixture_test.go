package redisx

import (
	"testing"

	"github.com/stride/stride/internal/testkit/redistest"
)

type fixture struct {
	*testing.T
	server *redistest.Server
	redis  *Redis
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, server: redistest.Start(t)}
	var err error
	f.redis, err = Dial(t.Context(), f.server.URL())
	f.check(err)
	t.Cleanup(func() { _ = f.redis.Close() })
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) lua(call string, args ...any) {
	f.Helper()
	f.check(NewScript(Library+call+" return 0").Run(f.Context(), f.redis.Home(), f.redis.Pool, nil, args...).Err())
}
