//go:build unix

package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestNothingIsAcknowledgedThatNoReplicaHas(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t, 1, redistest.Settings("appendonly no")) // a replica is enough to start
	f := stridetest.On(t, sentinel.Deployment)
	f.AddScheduler()
	var payments atomic.Int32
	f.AddWorker(worker.Config{Actions: []tasks.Handler{
		tasks.Define[struct{}, int32]("pay").Handle(func(context.Context, struct{}) (int32, error) { return payments.Add(1), nil }),
	}})
	f.Define(`{name: sign, start: a, nodes: {a: {type: approval, assignees: ["user:ann"], next: pay}, pay: {type: action, action: pay, retry: {attempts: 1}, next: b}, b: {type: signal, signal: go}}}`)
	parked := f.Require(f.Begin("sign", nil), flow.Waiting)
	calls := map[string]func() error{
		"start": func() error {
			_, err := f.Start(f.Context(), "sign", nil, client.WithID("second"))
			return err
		},
		"decision": func() error {
			return f.Approve(f.Context(), parked.WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "ann"}})
		},
		"publish": func() error {
			_, err := f.Publish(f.Context(), flow.New("other").Node("a", flow.End{}).MustBuild())
			return err
		},
		"signal": func() error { return f.Signal(f.Context(), parked.ID, "go", client.Signalling{Key: "once"}) },
	}

	replica := sentinel.Servers[1].Client()
	check(t, replica.Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err()) // it then applies nothing, and confirms nothing new
	for range 2 {                                                               // a repeat must not be taken for confirmed either
		for name, call := range calls {
			if err := call(); !errors.Is(err, flow.ErrUnconfirmed) {
				t.Errorf("the %s gave %v", name, err)
			}
		}
	}
	if events := f.History(parked.ID, flow.ApprovalDecided); len(events) != 1 || payments.Load() != 0 {
		t.Errorf("%d payments followed the unconfirmed decisions %+v", payments.Load(), events)
	}
	check(t, replica.Do(t.Context(), "CLIENT", "UNPAUSE").Err())
	for name, call := range calls {
		redistest.Eventually(t, "the "+name+" is confirmed", func() bool { return call() == nil })
	}
	f.Until(parked.ID, "the run completes", func(r flow.Run) bool { return r.Status == flow.Completed })
	if events := f.History(parked.ID, flow.ApprovalDecided, flow.SignalReceived); len(events) != 2 || payments.Load() != 1 {
		t.Errorf("%d payments, and %+v", payments.Load(), events)
	}

	sentinel.Servers[1].Kill()
	redistest.Eventually(t, "the master has no replica", func() bool { return sentinel.Servers[0].Count("connected_slaves") == 0 })
	if _, err := stridetest.On(t, sentinel.Deployment).Start(f.Context(), "sign", nil); !errors.Is(err, flow.ErrUnconfirmed) {
		t.Errorf("a client that never saw the replica got %v", err)
	}
}

func TestAFrozenMasterStopsOnlyItsOwnPartitions(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 0, redistest.Settings("cluster-require-full-coverage no"))
	f := stridetest.On(t, cluster.Deployment)
	s := stridetest.Must(store.Open(t.Context(), cluster.URL()))(t)
	defer s.Close()
	home := cluster.Owner(cluster.Slot(s.Home().Prefix))
	frozen := cluster.Owner(cluster.Slot(s.Partitions[1].Prefix))
	var healthy, stopped []string
	for i := 0; len(healthy) < 2 || len(stopped) < 8; i++ {
		if id := fmt.Sprint("run", i); cluster.Owner(cluster.Slot(s.PartitionOf(id).Prefix)) == home {
			healthy = append(healthy, id)
		} else if cluster.Owner(cluster.Slot(s.PartitionOf(id).Prefix)) == frozen {
			stopped = append(stopped, id)
		}
	}
	var calls atomic.Int32
	finish := make(chan struct{})
	f.AddScheduler()
	f.AddWorker(worker.Config{Actions: []tasks.Handler{tasks.Define[struct{}, bool]("long").Handle(func(ctx context.Context, _ struct{}) (bool, error) {
		calls.Add(1)
		select {
		case <-finish:
		case <-t.Context().Done():
		}
		return true, nil
	})}})
	f.Define(`{name: long, start: a, nodes: {a: {type: action, action: long, timeout: 10m, retry: {attempts: 1}}}}`)
	f.Define(`{name: quick, start: a, nodes: {a: {type: action, action: echo}}}`)
	for _, id := range append(stopped, healthy[0]) {
		stridetest.Must(f.Start(f.Context(), "long", nil, client.WithID(id)))(t)
	}
	redistest.Eventually(t, "every call is under way", func() bool { return int(calls.Load()) > len(stopped) })

	process := frozen.Count("process_id")
	check(t, syscall.Kill(process, syscall.SIGSTOP))
	defer func() { check(t, syscall.Kill(process, syscall.SIGCONT)) }()
	leases, renewals := fmt.Sprintf("asynq:{{%d}stride.default}:lease", s.PartitionOf(healthy[0]).Index), map[float64]bool{}
	redistest.Eventually(t, "the healthy call's lease is renewed twice", func() bool {
		for _, lease := range home.Client().ZRangeWithScores(t.Context(), leases, 0, -1).Val() {
			renewals[lease.Score] = true
		}
		return len(renewals) > 2
	})
	close(finish)
	stridetest.Must(f.Start(f.Context(), "quick", nil, client.WithID(healthy[1])))(t)
	for _, id := range healthy[:2] {
		f.Until(id, "the run completes", func(r flow.Run) bool { return r.Status == flow.Completed })
	}
}
