package redistest_test

import (
	"testing"

	"github.com/stride/stride/internal/testkit/redistest"
)

func TestDataSurvivesKillAndRestart(t *testing.T) {
	server := redistest.Start(t, redistest.FsyncAlways())
	client, ctx := server.Client(), t.Context()
	if mode := client.ConfigGet(ctx, "appendfsync").Val()["appendfsync"]; mode != "always" {
		t.Fatalf("appendfsync = %q", mode)
	}
	if err := client.Set(ctx, "key", "kept", 0).Err(); err != nil {
		t.Fatal(err)
	}
	server.Kill()
	server.Restart()
	redistest.Eventually(t, "the key to be back", func() bool { return client.Get(ctx, "key").Val() == "kept" })
}

func TestAClusterKeepsAKeyThroughAMigrationAndAFailover(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 1)
	if err := cluster.Client().Set(t.Context(), "key", "kept", 0).Err(); err != nil {
		t.Fatal(err)
	}
	slot, to := cluster.Slot("key"), cluster.Servers[0]
	cluster.Migrate(slot, to)
	cluster.Failover(to)
	if owner := cluster.Owner(slot); owner != cluster.Servers[3] || owner.Client().Get(t.Context(), "key").Val() != "kept" {
		t.Errorf("the key is not on the replica of the first master")
	}
}

func TestSentinelsReplaceAKilledMaster(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t, 1)
	sentinel.KillMaster()
	redistest.Eventually(t, "a write to succeed", func() bool { return sentinel.Client().Incr(t.Context(), "key").Err() == nil })
}
