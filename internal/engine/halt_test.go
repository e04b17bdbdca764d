package engine_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const twoCalls = `{name: two, start: a, nodes: {a: {type: action, action: held, next: b}, b: {type: action, action: held}}}`

// heldWorker makes calls that wait to be released.
type heldWorker struct {
	calls, release chan struct{}
	halted         atomic.Bool
}

func addHeldWorker(f *stridetest.Fleet) *heldWorker {
	w := &heldWorker{calls: make(chan struct{}, 8), release: make(chan struct{})}
	held := tasks.Define[struct{}, int]("held").Handle(func(context.Context, struct{}) (int, error) {
		w.calls <- struct{}{}
		<-w.release
		return 0, nil
	})
	f.AddWorker(worker.Config{Actions: []tasks.Handler{held}, Halted: func(reason error) { w.halted.Store(reason != nil) }})
	return w
}

func awaitHalt(t *testing.T, f *stridetest.Fleet, reason string) {
	t.Helper()
	redistest.Eventually(t, "the client to halt", func() bool {
		err := f.Ping(t.Context())
		return errors.Is(err, flow.ErrUnconfirmed) && strings.Contains(err.Error(), reason)
	})
	if _, err := f.Start(t.Context(), "two", nil); !errors.Is(err, flow.ErrUnconfirmed) || !strings.Contains(err.Error(), reason) {
		t.Errorf("a start gave %v", err)
	}
}

func awaitOrder(t *testing.T, f *stridetest.Fleet) {
	t.Helper()
	redistest.Eventually(t, "the client to go on", func() bool { return f.Ping(t.Context()) == nil })
}

func TestAResultIsKeptUntilRedisHasItsDataBack(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.FsyncAlways())
	f := stridetest.On(t, server.Alone())
	f.AddScheduler()
	w := addHeldWorker(f)
	run := f.Begin(f.Define(twoCalls), nil)
	<-w.calls

	bringBack := server.Empty()
	awaitHalt(t, f, "emptied")
	redistest.Eventually(t, "the worker to halt", w.halted.Load)
	close(w.release)
	if _, err := f.Run(t.Context(), run); !errors.Is(err, flow.ErrUnconfirmed) {
		t.Errorf("reading the run gave %v", err)
	}

	bringBack()
	awaitOrder(t, f)
	f.Require(run, flow.Completed)
	if len(w.calls) != 1 || w.halted.Load() {
		t.Errorf("%d more calls, want 1; halted: %t", len(w.calls), w.halted.Load())
	}
}

func TestNothingIsPublishedToARedisThatWasJustEmptied(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	f, workflow := stridetest.On(t, server.Alone()), stridetest.Must(flow.Parse([]byte(twoCalls)))(t)
	for _, then := range []string{"nothing", "a new process connects"} {
		if then == "nothing" {
			stridetest.Must(server.Client().FlushAll(t.Context()).Result())(t)
		} else {
			stridetest.On(t, server.Alone())
		}
		if _, err := f.Publish(t.Context(), workflow); err == nil || !strings.Contains(err.Error(), "emptied") {
			t.Errorf("after %s: %v", then, err)
		}
	}
}

func TestARedisThatIsSetToLoseRunsGetsNoMoreWork(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, unsafe, safe string }{
		{"maxmemory-policy", "allkeys-lru", "noeviction"},
		{"appendonly", "no", "yes"},
	} {
		t.Run(c.setting, func(t *testing.T) {
			t.Parallel()
			server := redistest.Start(t, redistest.User("~* &* +@all -config"))
			f := stridetest.On(t, server.Alone())
			f.AddScheduler()
			w := addHeldWorker(f)
			run := f.Begin(f.Define(twoCalls), nil)
			<-w.calls

			stridetest.Must(server.Client().ConfigSet(t.Context(), c.setting, c.unsafe).Result())(t)
			awaitHalt(t, f, c.setting+" "+c.safe)
			redistest.Eventually(t, "the worker to halt", w.halted.Load)
			redistest.Eventually(t, "the last waits for tasks to end", func() bool { return server.Info("blocked_clients") == "0" })
			close(w.release)
			redistest.Eventually(t, "the first call's result, and the second call to wait", func() bool {
				info, err := f.Inspector().GetQueueInfo(tasks.DefaultQueue)
				return err == nil && info.Pending == 1 && info.Active == 0
			})

			stridetest.Must(server.Client().ConfigSet(t.Context(), c.setting, c.safe).Result())(t)
			f.Require(run, flow.Completed)
		})
	}
}

func TestAPromotedReplicaWithNoFileIsNoReasonToHalt(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t, 1, redistest.Settings("appendonly no"))
	stridetest.Must(sentinel.Master().Client().ConfigSet(t.Context(), "appendonly", "yes").Result())(t)
	f, s := stridetest.On(t, sentinel.Deployment), stridetest.Must(store.Open(t.Context(), sentinel.URL()))(t)
	defer s.Close()
	f.Define(twoCalls)
	sentinel.KillMaster()
	redistest.Eventually(t, "a start on the new master", func() bool {
		_, err := f.Start(t.Context(), "two", nil)
		return err == nil
	})
	s.Checks.CheckRedis(t.Context())
	if err := s.Halted(); err != nil {
		t.Error(err)
	}
}

func TestEachMasterOfAClusterIsMissedWhenItIsEmptied(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 0)
	f := stridetest.On(t, cluster.Deployment)
	f.Define(twoCalls)
	other := cluster.Servers[0]
	if other == cluster.Owner(cluster.Slot("stride:meta")) {
		other = cluster.Servers[1]
	}
	stridetest.Must(other.Client().FlushAll(t.Context()).Result())(t)
	awaitHalt(t, f, "the master of partition")
	if _, err := client.Connect(t.Context(), cluster.URL()); err == nil || !strings.Contains(err.Error(), "the master of partition") {
		t.Errorf("a new process got %v", err)
	}

	// As on a cluster that an earlier release has filled.
	stridetest.Must(cluster.Client().HDel(t.Context(), "stride:meta", "marked").Result())(t)
	for _, master := range cluster.Servers {
		stridetest.Must(master.Client().ConfigSet(t.Context(), "maxmemory", "1").Result())(t)
	}
	stridetest.On(t, cluster.Deployment)
	awaitOrder(t, f)
}

// wantRefused requires that neither kind of process turns ready.
func wantRefused(t *testing.T, url, reason string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	log := slog.New(slog.DiscardHandler)
	for role, err := range map[string]error{
		"worker":    worker.Run(ctx, worker.Config{RedisURL: url, ThrowawayRedis: true, Logger: log, Ready: stop}),
		"scheduler": scheduler.Run(ctx, scheduler.Config{RedisURL: url, ThrowawayRedis: true, Logger: log, Ready: func(string) { stop() }}),
	} {
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("a %s ended with %v", role, err)
		}
	}
}

func TestAShardingProxyIsRefused(t *testing.T) {
	t.Parallel()
	wantRefused(t, redistest.StartSharded(t), "no sharding proxy")
}

func TestWAITIsNeededOnceThereAreReplicas(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t, redistest.User("~* &* +@all -wait"), redistest.Settings("repl-diskless-sync-delay 0"))
	f := stridetest.On(t, master.Alone())
	f.AddScheduler()
	w := addHeldWorker(f)
	close(w.release)
	f.Require(f.Begin(f.Define(twoCalls), nil), flow.Completed)

	redistest.Start(t, redistest.Settings("replicaof "+strings.Replace(master.Addr(), ":", " ", 1)))
	awaitHalt(t, f, "refuses WAIT")
	wantRefused(t, master.URL(), "refuses WAIT")
}
