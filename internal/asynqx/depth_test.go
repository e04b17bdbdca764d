package asynqx

import (
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/testkit/redistest"
)

func (f *fixture) ageAfterReap() time.Duration {
	f.Helper()
	f.check(reap(f.Context(), f.redis.Home(), silence))
	depths, err := Depths(f.Context(), f.redis)
	f.check(err)
	return depths[0].Age
}

func TestATaskThatIsPutBackDoesNotHideAQueuesAge(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	ctx, db, now := t.Context(), f.server.Client(), time.Now()
	for _, id := range []string{"a", "b", "waiting"} {
		f.enqueue("q", id)
	}
	f.check(dequeueScript.Run(ctx, f.redis.Home(), f.redis.Pool, nil, "q", 2, inTime).Err())
	f.check(db.HSet(ctx, "asynq:{q}:t:waiting", "pending_since", now.Add(-time.Hour).UnixNano()).Err())
	for _, id := range []string{"a", "b"} {
		f.check(db.ZIncrBy(ctx, "asynq:{q}:lease", -600, id).Err())
	}
	f.check(db.HSet(ctx, redisx.Prefix+"reaper", "last", now.Unix()+2, "since", now.Unix()-600).Err())
	if age := f.ageAfterReap(); age < time.Hour || db.LLen(ctx, "asynq:{q}:pending").Val() != 3 {
		t.Errorf("behind the tasks of a dead server, one that has waited an hour gives an age of %v", age)
	}
}

func TestATaskThatTheMonitorRunsGetsAnAge(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.check(register(t.Context(), f.redis.Home(), []string{"q"}))
	task, err := f.client.Enqueue(asynq.NewTask("job", nil), asynq.Queue("q"), asynq.ProcessIn(time.Hour))
	f.check(err)
	f.check(f.inspector.RunTask("q", task.ID))
	redistest.Eventually(t, "the queue to have an age", func() bool { return f.ageAfterReap() > 0 })
}
