package redistest_test

import (
	"testing"

	"github.com/stride/stride/internal/redistest"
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
