package doctor_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/engine/doctor"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

type patient struct {
	*redistest.Server
	t *testing.T
}

func newPatient(t *testing.T) patient {
	t.Parallel()
	return patient{redistest.Start(t), t}
}

func (p patient) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// want requires that the failures are exactly those given, and the other findings
// at least. Each is a level, and texts of the finding, between ellipses.
func (p patient) want(wanted ...string) {
	p.t.Helper()
	missing := slices.Clone(wanted)
	for _, f := range doctor.ExamineAt(p.t.Context(), p.URL()) {
		line := fmt.Sprintf("%s %s: %s: %s", f.Level, f.Check, f.Message, f.Fix)
		i := slices.IndexFunc(missing, func(want string) bool {
			return !slices.ContainsFunc(strings.Split(want, "…"), func(part string) bool { return !strings.Contains(line, part) })
		})
		if i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		if i < 0 && f.Level == flow.LevelFail || (f.Fix == "") != (f.Level == flow.LevelOK) {
			p.t.Errorf("found %s", line)
		}
	}
	if len(missing) > 0 {
		p.t.Errorf("did not find %q", missing)
	}
}

func (p patient) startWorker(cfg worker.Config) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan struct{}), make(chan error, 1)
	cfg.RedisURL, cfg.Logger, cfg.Ready = p.URL(), slog.New(slog.DiscardHandler), func() { close(ready) }
	go func() { done <- worker.Run(ctx, cfg) }()
	select {
	case <-ready:
	case err := <-done:
		p.must(err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		p.must(<-done)
	})
	p.t.Cleanup(stop)
	return stop
}

func (p patient) beat(process flow.Process, lasts time.Duration) {
	s := stridetest.Must(store.Open(p.t.Context(), p.URL()))(p.t)
	defer s.Close()
	p.must(s.Processes.Beat(p.t.Context(), &process, lasts))
}

func TestRedisSettings(t *testing.T) {
	p := newPatient(t)
	const unused = "fail processes: no process of Stride's has used this Redis"
	set := func(name, value string) { p.must(p.Client().ConfigSet(t.Context(), name, value).Err()) }
	p.want(unused, "ok redis", "warn fsync…once a second…appendfsync always", "warn crashes…half a commit…aof-load-truncated no", "warn replicas", "ok memory")
	set("appendfsync", "always")
	set("aof-load-truncated", "no")
	p.want(unused, "ok fsync", "ok crashes")
	if p.Client().DBSize(t.Context()).Val() > 0 {
		t.Error("the doctor wrote to Redis")
	}
	set("appendonly", "no")
	set("maxmemory-policy", "allkeys-lru")
	set("maxmemory", "1")
	p.want(unused, "fail redis…allkeys-lru…: set `maxmemory-policy noeviction`", "fail redis…: set `appendonly yes`", "fail memory…refused…maxmemory")
	p.Kill()
	p.want("fail redis: connect to Redis at " + p.Addr())
}

func TestARedisThatRefusesCommands(t *testing.T) {
	t.Parallel()
	p := patient{redistest.Start(t, redistest.User("~* &* +@all -config -wait"), redistest.Settings("repl-diskless-sync-delay 0")), t}
	const unused = "fail processes: no process of Stride's has used this Redis"
	p.want(unused, "ok redis", "warn fsync…does not tell", "warn crashes…does not tell")
	redistest.Start(t, redistest.Settings("replicaof "+strings.Replace(p.Addr(), ":", " ", 1)))
	redistest.Eventually(t, "the replica", func() bool { return strings.Contains(p.Info("slave0"), "state=online") })
	p.want(unused, "fail redis…refuses WAIT…allow WAIT", "ok fsync", "ok crashes")
}

func TestAThrowawayRedisIsNoFaultWhileEveryProcessAcceptsIt(t *testing.T) {
	p := newPatient(t)
	p.startWorker(worker.Config{ThrowawayRedis: true})
	p.beat(flow.Process{ID: "s", Role: flow.Scheduler, ThrowawayRedis: true}, time.Hour)
	p.want("ok redis", "warn fsync")
	p.must(p.Client().ConfigSet(t.Context(), "appendonly", "no").Err())
	p.want("warn redis…is a throwaway", "ok memory")
	p.beat(flow.Process{ID: "careful", Role: flow.Scheduler}, time.Hour)
	p.want("fail redis…appendonly yes")
}

func TestWhatNobodyOffers(t *testing.T) {
	p := newPatient(t)
	c := stridetest.Must(client.Connect(t.Context(), p.URL()))(t)
	defer c.Close()
	stridetest.Must(c.Publish(t.Context(), stridetest.Must(flow.Parse([]byte(`{name: order, start: weigh, nodes: {
  weigh: {type: action, action: echo, queue: scales, next: pay},
  pay: {type: action, action: http, with: {endpoint: Big-Bank, path: "/${id}"}, compensate: {action: refund}, next: any},
  any: {type: action, action: http, with: {endpoint: "${shop}"}, next: ask},
  ask: {type: approval, assignees: ["user:ann"], channel: chat, next: ship},
  ship: {type: workflow, workflow: shipment}}}`)))(t)))(t)
	stridetest.Must(c.Start(t.Context(), "order", nil))(t)
	const child = `fail workflows: workflow "shipment" is not published…order/ship`
	scales := []string{child, `fail queues: queue "scales" has 1 task and no worker…STRIDE_QUEUES=scales`, `fail workflows: queue "scales" has no worker…order/weigh`}
	p.want(append(scales, "fail processes: no scheduler", `fail workflows: queue "default" has no worker…order/pay, order/any, order/ask`)...)

	p.beat(flow.Process{ID: "s", Role: flow.Scheduler}, time.Hour)
	stopBare := p.startWorker(worker.Config{})
	p.want(append(scales, `offers action "refund"…order/pay`, `offers endpoint "Big-Bank"…STRIDE_ENDPOINT_BIG_BANK`, `offers channel "chat"…STRIDE_CHANNEL_CHAT`)...)

	p.startWorker(worker.Config{
		Actions:   []tasks.Handler{tasks.Define[int, int]("refund").Handle(func(context.Context, int) (int, error) { return 0, nil })},
		Endpoints: map[string]tasks.Endpoint{"big_bank": {URL: "https://bank.invalid"}},
		Channels:  map[string]worker.Channel{"chat": {URL: "https://chat.invalid"}},
	})
	p.want(scales...)
	stopBare()
	p.want(scales...)
}

func TestClocksAndTheDead(t *testing.T) {
	p := newPatient(t)
	p.startWorker(worker.Config{})
	p.beat(flow.Process{ID: "s", Role: flow.Scheduler, Host: "attic", PID: 7, Version: "v0.1.0", ClockOffsetMS: -90_000}, time.Hour)
	p.want("warn clocks: the clock of scheduler 7 on attic is 1m30s behind", "warn processes…different versions", "ok queues", "ok workflows")

	p.beat(flow.Process{ID: "s", Role: flow.Scheduler}, time.Millisecond)
	redistest.Eventually(t, "the record to expire", func() bool { return len(p.Client().Keys(t.Context(), "*:process:*").Val()) == 1 })
	p.want("fail processes: no scheduler", "ok clocks")
}

func TestEachMasterOfACluster(t *testing.T) {
	t.Parallel()
	url := redistest.StartCluster(t, 0).URL()
	c := stridetest.Must(client.Connect(t.Context(), url))(t)
	defer c.Close()
	stridetest.Must(c.Publish(t.Context(), stridetest.Must(flow.Parse([]byte(`{name: w, start: a, nodes: {a: {type: action, action: echo}}}`)))(t)))(t)
	for range 20 {
		stridetest.Must(c.Start(t.Context(), "w", nil))(t)
	}
	found := fmt.Sprint(doctor.ExamineAt(t.Context(), url))
	if strings.Count(found, "evicts nothing") != 3 || !strings.Contains(found, `queue "default" has 20 tasks and no worker`) {
		t.Errorf("found %s", found)
	}
	redistest.Eventually(t, "the starts to be counted", func() bool {
		var started int64
		for _, sample := range stridetest.Must(c.Stats(t.Context(), time.Hour))(t).Items {
			started += sample.Started
		}
		return started == 20
	})
}

func TestEvictedKeysAreRememberedAfterTheSettingIsUndone(t *testing.T) {
	p := newPatient(t)
	const unused = "fail processes…or it has been emptied…restore its backup"
	p.must(p.Client().Set(t.Context(), "key", 1, 0).Err())
	p.must(p.Client().Do(t.Context(), "CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", "1").Err())
	redistest.Eventually(t, "an eviction", func() bool { return p.Info("evicted_keys") == "1" })
	p.must(p.Client().Do(t.Context(), "CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "0").Err())
	p.want(unused, "warn redis…has evicted 1 key,…restore a backup")
	p.must(p.Client().ConfigResetStat(t.Context()).Err())
	p.want(unused, "ok redis")
}

func TestProcessesAreSeenOnAFullRedis(t *testing.T) {
	p := newPatient(t)
	p.beat(flow.Process{ID: "w", Role: flow.Worker}, time.Hour)
	p.must(p.Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	p.beat(flow.Process{ID: "s", Role: flow.Scheduler}, time.Hour)
	p.want("fail memory", "ok processes: 1 scheduler and 1 worker")
}

func TestAWorkerOfOtherDataIsNamedAndServesNoQueue(t *testing.T) {
	p := newPatient(t)
	p.startWorker(worker.Config{})
	p.must(p.Client().FlushAll(t.Context()).Err())
	f := stridetest.On(t, p.Alone())
	f.AddScheduler()
	redistest.Eventually(t, "the worker to say that it is halted", func() bool {
		return slices.ContainsFunc(stridetest.Must(f.Processes(t.Context()))(t), func(p flow.Process) bool { return strings.Contains(p.Halted, "other data") })
	})
	p.want("fail processes: in worker …holds other data: restart this process")
	queues := stridetest.Must(f.Client.Queues(t.Context()))(t)
	if i := slices.IndexFunc(queues, func(q flow.Queue) bool { return q.Name == "default" }); i < 0 || queues[i].Workers != 0 {
		t.Errorf("the queues are %+v", queues)
	}
}
