package redisx

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/internal/testkit/redistest"
)

func TestABadURLNamesItsFaultAndNotItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"redis://:hunter2@%zz":                                              "not a URL",
		"redis://:/hunter2@127.0.0.1":                                       "out of place",
		"redis://app:12?hunter2@127.0.0.1":                                  "out of place",
		"redis+ring://:hunter2@127.0.0.1":                                   "sentinel or cluster",
		"redis://:hunter2@127.0.0.1?read_timeout=500ms":                     "at least 2s",
		"redis://:hunter2@127.0.0.1?read_timeout=1":                         "at least 2s",
		"redis+sentinel://:hunter2@127.0.0.1":                               "master_name",
		"redis+sentinel://:hunter2@127.0.0.1?master_name=m&replica_only=1":  "only from masters",
		"redis+cluster://:hunter2@127.0.0.1?read_only=true":                 "only from masters",
		"redis+sentinel://127.0.0.1?master_name=m&sentinel_pasword=hunter2": "sentinel_pasword",
	} {
		if _, _, err := newClient(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestTheUserOfASentinelURLIsRedisOwn(t *testing.T) {
	client, _, err := newClient("redis+sentinel://app:secret@127.0.0.1?master_name=m&sentinel_password=other")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if o := client.(*redis.Client).Options(); o.Username != "app" || o.Password != "secret" {
		t.Errorf("got %s:%s", o.Username, o.Password)
	}
}

func TestAMasterThatLosesReplicasWaitsOutAFailover(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, reading := range []struct {
		secondsLater     int64
		history          string
		replicas, needed int
	}{
		{0, "a", 0, 0},
		{1, "a", 2, 2},
		{1, "a", 1, 2}, // one may have been promoted
		{plannedFailoverSeconds, "a", 1, 1},
		{plannedFailoverSeconds, "a", 0, 1}, // it may be cut off
		{unplannedFailoverSeconds, "a", 0, 0},
		{1, "a", 1, 1},
		{1, "b", 0, 0}, // the new master
	} {
		for _, count := range []string{"1", "2"} {
			if f.redis.Pool.HExists(t.Context(), Prefix+"replicas", count).Val() {
				f.redis.Pool.HIncrBy(t.Context(), Prefix+"replicas", count, -reading.secondsLater)
			}
		}
		needed, err := f.redis.Home().Quorum(t.Context(), &Health{history: reading.history, Replicas: reading.replicas})
		if err != nil || needed != reading.needed {
			t.Errorf("%+v: got %d, %v", reading, needed, err)
		}
	}
}

func TestATimeHasNotComeUntilASlowReadingOfTheClockIsSure(t *testing.T) {
	const margin = 30 * time.Millisecond
	var p Partition
	began := time.Now()
	p.clock.Store(&reading{began, began.Add(margin), margin})
	if p.HasCome(t.Context(), began.Add(time.Hour)) {
		t.Error("a time in an hour has come")
	}
	if due := began.Add(margin); !p.HasCome(t.Context(), due) || time.Now().Before(due) {
		t.Errorf("it came %v early, or never", time.Until(due))
	}
}

// A script that began in a slot under migration could fail between two writes.
func TestAClusterRunsNoScriptInAMigratingSlot(t *testing.T) {
	t.Parallel()
	cluster, ctx := redistest.StartCluster(t, 0), t.Context()
	if _, err := Dial(ctx, cluster.Servers[0].URL()); err == nil || !strings.Contains(err.Error(), "redis+cluster://") {
		t.Errorf("the URL of one node gave %v", err)
	}
	r, err := Dial(ctx, cluster.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	p := r.Partitions[3]
	write := NewScript("redis.call('INCR', KEYS[1]) return redis.call('INCR', 'asynq:{<tag>q}:new')")
	keys := []string{p.Prefix + "old"}
	r.Pool.Set(ctx, keys[0], 0, 0)

	slot := cluster.Slot(keys[0])
	from, to := cluster.Owner(slot), cluster.Servers[0]
	if to == from {
		to = cluster.Servers[1]
	}
	to.Client().Do(ctx, "CLUSTER", "SETSLOT", slot, "IMPORTING", from.Client().ClusterMyID(ctx).Val())
	from.Client().Do(ctx, "CLUSTER", "SETSLOT", slot, "MIGRATING", to.Client().ClusterMyID(ctx).Val())
	if err := write.Try(ctx, p, r.Pool, keys).Err(); !moving(err) || r.Pool.Get(ctx, keys[0]).Val() != "0" {
		t.Errorf("during the migration: %v, and the key is %s", err, r.Pool.Get(ctx, keys[0]).Val())
	}
	cluster.Migrate(slot, to)
	if n, err := write.Run(ctx, p, r.Pool, keys).Int(); err != nil || n != 1 {
		t.Errorf("after it: %d, %v", n, err)
	}
}

func TestAMasterThatHasJustSteppedDownDoesNotRefuseWAIT(t *testing.T) {
	t.Parallel()
	f, successor := newFixture(t), redistest.Start(t)
	host, port, _ := strings.Cut(successor.Addr(), ":")
	f.check(f.server.Client().Do(t.Context(), "REPLICAOF", host, port).Err())
	if refusal, err := f.redis.Home().WaitRefusal(t.Context(), &Health{Replicas: 1}); refusal != "" || err != nil {
		t.Errorf("got %q, %v", refusal, err)
	}
}
