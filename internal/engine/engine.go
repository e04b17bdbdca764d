// Package engine drives durable runs: it loads a run, takes a step, and commits
// it. Clients, workers and schedulers all go through it.
package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
	"github.com/stride/stride/internal/store"
)

// DefaultRedisURL is where Redis is looked for when no URL is given.
const DefaultRedisURL = "redis://127.0.0.1:6379"

const cachedGraphs = 1024

// Engine is safe for concurrent use.
type Engine struct {
	Store *store.Store

	meters    *meters
	tally     tally
	graphs    *lru.Cache[string, *graph.Graph] // by digest
	compiling singleflight.Group
	current   sync.Map // currentKey -> store.Revision, which each start's commit checks
}

// Open connects to Redis.
func Open(ctx context.Context, redisURL string) (*Engine, error) {
	if redisURL == "" {
		redisURL = DefaultRedisURL
	}
	graphs, err := lru.New[string, *graph.Graph](cachedGraphs)
	if err != nil {
		return nil, err
	}
	meters, err := newMeters()
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, redisURL)
	if err != nil {
		return nil, err
	}
	return &Engine{Store: s, meters: meters, graphs: graphs}, nil
}

func (e *Engine) plan(ctx context.Context, scratch *step.Scratch, state *step.State, in step.Input) (*step.Plan, error) {
	g, err := e.graphOf(ctx, &state.Head)
	if err != nil {
		return nil, err
	}
	plan, err := scratch.Step(g, state, in, e.Store.PartitionOf(state.ID).Now(ctx))
	return &plan, err
}

// step takes a step on c.State, and commits it.
func (e *Engine) step(ctx context.Context, in step.Input, c store.Commit) (err error) {
	scratch := step.Borrow()
	defer scratch.Return()
	if c.Plan, err = e.plan(ctx, scratch, c.State, in); err != nil {
		return err
	}
	if len(c.Plan.Events) == 0 && c.Drain == "" {
		return e.repeated(ctx, c.State, c.Confirm)
	}
	return e.Commit(ctx, c)
}

// repeated answers a command that had been applied before.
func (e *Engine) repeated(ctx context.Context, state *step.State, confirm bool) error {
	if !confirm {
		return nil
	}
	return e.Store.Runs.Confirm(ctx, &state.Head)
}

// Commit saves a step, and then measures and traces it.
func (e *Engine) Commit(ctx context.Context, c store.Commit) error {
	tracer := tracerFor(c.State.Trace)
	var began time.Time
	if tracer != nil {
		began = time.Now()
	}
	events := c.Plan.Events
	if err := e.Store.Runs.Commit(ctx, c); err != nil || len(events) == 0 {
		return err
	}
	if c.State.ForkOf != "" { // the history that a fork copies did not happen again
		for i, event := range slices.Backward(events) {
			if event.Type == flow.RunForked {
				events = events[i:]
				break
			}
		}
	}
	e.count(c.State, events)
	e.meters.committed(ctx, c.State, events, c.Plan.Lateness)
	if tracer != nil {
		e.traceCommit(ctx, tracer, &c, events, began)
	}
	return nil
}

// After this many lost races a writer takes the run's turn, for longer with
// each further one, so that a busy run cannot keep a slow writer out.
const (
	racesBeforeTurn = 2
	turnPerRace     = 50 * time.Millisecond
	longestTurn     = 2 * time.Second
)

// update calls try with the run, and again with a fresh load after a lost race.
func (e *Engine) update(ctx context.Context, l store.Loading, try func(*step.State, step.Reports) error) error {
	pauses := redisx.NewBackOff(time.Millisecond/4, 50*time.Millisecond)
	for races := 0; ; {
		if races >= racesBeforeTurn {
			l.Turn = min(time.Duration(races)*turnPerRace, longestTurn)
		}
		state, reports, err := e.Store.Runs.Load(ctx, l)
		if err == nil {
			err = try(state, reports)
		}
		if !errors.Is(err, store.ErrRace) {
			return err
		}
		races++
		if !redisx.Sleep(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// Command applies outside input to a run, and returns once it is committed
// and confirmed. hints name records that the step will read.
func (e *Engine) Command(ctx context.Context, run string, in step.Input, hints ...string) error {
	err := e.command(ctx, run, store.Commit{Token: e.Store.Token(), Confirm: true}, in, hints...)
	return e.orArchived(ctx, run, in, err)
}

// command commits once, however often it is called with one token.
func (e *Engine) command(ctx context.Context, run string, c store.Commit, in step.Input, hints ...string) error {
	return e.update(ctx, store.Loading{Run: run, Token: c.Token, Hints: hints}, func(state *step.State, _ step.Reports) error {
		c.State = state
		return e.step(ctx, in, c)
	})
}

// Retry is Command for a retry that may name a version.
func (e *Engine) Retry(ctx context.Context, run string, in step.Retry) error {
	if in.Version != 0 {
		state, err := e.Store.Runs.Read(ctx, run)
		if err != nil {
			return err
		}
		if in.Version, in.Graph, err = e.version(ctx, state.Workflow, in.Version); err != nil {
			return err
		}
	}
	return e.Command(ctx, run, in)
}
