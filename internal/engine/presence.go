package engine

import (
	"context"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

// Nothing that a run needs depends on these heartbeats: they are for people.
const (
	beatEvery = 10 * time.Second
	beatLasts = 25 * time.Second
	// beatSoon is the wait for the next beat after one that failed, or is out of date.
	beatSoon = time.Second
)

const module = "github.com/stride/stride"

// Announce lists this server among the live processes until leave is called. p
// gives its role and what it offers. A scheduler also samples the levels of Stats.
func (s *Server) Announce(ctx context.Context, p flow.Process) (leave func()) {
	p.ID, p.PID, p.Version, p.Concurrency = s.Store.Token(), os.Getpid(), Version(), s.Concurrency
	p.Host, _ = os.Hostname() // the ID tells processes apart without it
	p.StartedAt = s.Store.Now(ctx).UTC().Truncate(time.Millisecond)
	for _, name := range slices.Sorted(maps.Keys(s.Queues)) {
		p.Queues = append(p.Queues, strings.TrimPrefix(name, tasks.QueuePrefix))
	}
	ctx, stop := context.WithCancel(ctx)
	// The queue reports an outage, and the next beat mends what this one missed.
	var due time.Time
	beat := func() {
		var halted string
		if err := s.Store.Halted(); err != nil {
			halted = err.Error()
		}
		if halted == p.Halted && time.Now().Before(due) {
			return
		}
		p.Halted, due = halted, time.Time{}
		p.ClockOffsetMS = -time.Until(s.Store.Now(ctx).Round(0)).Milliseconds()
		if s.Store.Processes.Beat(ctx, &p, beatLasts) == nil {
			due = time.Now().Add(beatEvery - beatSoon/2)
		}
		_ = s.zeroCounters(ctx)
	}
	beat()
	var beating sync.WaitGroup
	beating.Go(func() {
		for redisx.Sleep(ctx, beatSoon) {
			beat()
		}
	})
	if p.Role == flow.Scheduler {
		beating.Go(func() {
			for redisx.Sleep(ctx, store.SlotLength/2) { // so that no slot is missed
				_ = s.sampleLevels(ctx)
			}
		})
	}
	return func() {
		stop()
		beating.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), asideTimeout)
		defer cancel()
		_ = s.Store.Processes.Leave(ctx, p.ID) // or else the record expires
	}
}

// Version is that of Stride's module, also in a program that only imports it.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// QueuesServed returns, by name, the queues that have had tasks or that these processes serve.
func (e *Engine) QueuesServed(ctx context.Context, alive []flow.Process) ([]flow.Queue, error) {
	depths, err := asynqx.Depths(ctx, e.Store.Redis)
	byName := map[string]flow.Queue{}
	for _, d := range depths {
		name := strings.TrimPrefix(d.Queue, tasks.QueuePrefix)
		byName[name] = flow.Queue{
			Name: name, Pending: d.Pending, Active: d.Active, Scheduled: d.Scheduled, Retry: d.Retry, Archived: d.Archived,
			AgeSeconds: d.Age.Seconds(), Paused: d.Paused,
		}
	}
	for _, p := range alive {
		for _, name := range p.Queues {
			q := byName[name]
			if q.Name = name; p.Halted == "" {
				q.Workers++
			}
			byName[name] = q
		}
	}
	queues := make([]flow.Queue, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		queues = append(queues, byName[name])
	}
	return queues, err
}
