// Package guard stands between a worker and its dependencies. It shares their
// breakers and limits with all other workers, and parks the calls that must wait.
// The breakers' rules are in package breaker/fleet.
package guard

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hibiken/asynq"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/breaker/fleet"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

const (
	renewEvery = store.LeaseLasts / 5

	// A parked task that nothing has released comes back by itself after once to
	// twice this long. One that fails fast is sooner, to learn if its breaker has opened.
	fallback          = 30 * time.Minute
	impatientFallback = time.Minute
)

// Config describes the worker that a Guard serves.
type Config struct {
	asynqx.ServerConfig
	Breaker breaker.Settings
	// Limits has an entry, if only a zero one, for each dependency known beforehand.
	Limits map[string]tasks.Limit
}

// Guard is an exec.Guard. It is safe for concurrent use.
type Guard struct {
	Config
	store *store.Dependencies
	wake  chan struct{} // has the watch look at Redis now

	mu           sync.Mutex // also for the fields of each dependency
	dependencies map[string]*dependency
	calls        int       // under way, to all dependencies
	unlisted     []string  // names that Redis has not been told
	lastParked   time.Time // a park takes a moment to reach Redis
}

// Guard makes a call, or parks it. A node that names a breaker still keeps to
// the limits of its action's own dependency, and stops if that is forced open.
func (g *Guard) Guard(ctx context.Context, on exec.Dependency, call exec.Call, attempt func() exec.Outcome) exec.Outcome {
	c := &call
	d, epoch, open := g.check(on.Name, c)
	if open {
		return g.refuseOpen(d, c)
	}
	if !g.takeHandler(ctx, d, c.WasParked) {
		return g.park(d, c, "%q is slow, and holds its share of the handlers")
	}
	defer traceOpening(ctx, d, epoch)
	began, called := time.Now(), false
	defer func() { g.freeHandler(d, called, time.Since(began)) }()
	var refusal *exec.Outcome // by the action's own dependency
	outcome := g.call(ctx, d, epoch, c, func() exec.Outcome {
		goAhead := func() exec.Outcome {
			called = true
			return attempt()
		}
		if on.Own == on.Name || on.Own == "" {
			return goAhead()
		}
		own, epoch, _ := g.check(on.Own, c)
		if own.limit == (tasks.Limit{}) && epoch.State() != flow.BreakerForcedOpen {
			return goAhead()
		}
		outcome := g.call(ctx, own, epoch, c, goAhead)
		if !called { // so it shows nothing of d's health, though it may cost an attempt
			refusal = new(outcome)
			return exec.Outcome{}
		}
		return outcome
	})
	if refusal != nil {
		return *refusal
	}
	return outcome
}

// call asks Redis only about a call that is limited, was parked or may probe.
func (g *Guard) call(ctx context.Context, d *dependency, e *fleet.Epoch, c *exec.Call, attempt func() exec.Outcome) exec.Outcome {
	if d.limit == (tasks.Limit{}) && !c.WasParked && !e.State().Open() {
		return g.counted(d, e, c, attempt)
	}
	lease := store.Lease{Dependency: d.name, Holder: g.store.NewHolder(), Lasts: store.LeaseLasts}
	admission, err := g.admit(ctx, lease, d.limit, c)
	switch {
	case err != nil:
		return exec.Outcome{Postpone: time.Second, Reason: fmt.Sprintf("Redis did not say whether to call %q", d.name)}
	case admission == store.RefusedOpen:
		return g.refuseOpen(d, c)
	case admission == store.RefusedLimit:
		return g.park(d, c, "%q is at its limit")
	case admission == store.AdmitProbe:
		return g.end(d, fleet.Probe(), c, traceProbe(ctx, d, g.leased(ctx, d, lease, attempt)))
	case d.limit.Concurrency > 0:
		return g.leased(ctx, d, lease, func() exec.Outcome { return g.counted(d, d.breaker.Epoch(), c, attempt) })
	default:
		return g.counted(d, d.breaker.Epoch(), c, attempt)
	}
}

func (g *Guard) admit(ctx context.Context, lease store.Lease, limit tasks.Limit, c *exec.Call) (admission store.Admission, err error) {
	applicant := store.Applicant{WasParked: c.WasParked}
	applicant.Queue, _ = asynq.GetQueueName(ctx)
	applicant.ID, _ = asynq.GetTaskID(ctx)
	err = redisx.Retry(ctx, func() (err error) {
		admission, err = g.store.Admit(ctx, lease, limit, applicant)
		return err
	})
	return admission, err
}

// counted makes a call that counts towards tripping this worker's breaker.
func (g *Guard) counted(d *dependency, e *fleet.Epoch, c *exec.Call, attempt func() exec.Outcome) exec.Outcome {
	call, ok := e.Begin()
	if !ok {
		return g.refuseOpen(d, c)
	}
	return g.end(d, call, c, attempt())
}

// leased keeps a lease alive during a call. One that Redis is not told the end
// of lapses by itself.
func (g *Guard) leased(ctx context.Context, d *dependency, lease store.Lease, attempt func() exec.Outcome) exec.Outcome {
	ctx = context.WithoutCancel(ctx)
	renewing, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for redisx.Sleep(renewing, renewEvery) {
			g.note(g.store.Renew(ctx, lease))
		}
	})
	outcome := attempt()
	stop()
	renewer.Wait()                                                        // a late renewal would bring the lease back
	if closes, pause := d.breaker.AfterProbe(outcome.Verdict()); closes { // Redis heeds it only from the probe
		g.note(g.store.Recovered(ctx, lease))
	} else {
		g.note(g.store.EndLease(ctx, lease, pause))
	}
	return outcome
}

func (g *Guard) note(err error) {
	if err != nil {
		g.Logger.Debug("Redis was not told of a call's lease", slog.Any("error", err))
	}
}

// end parks a call whose failure spends no attempt. One that was told when to come
// back does so, and is not released earlier.
func (g *Guard) end(d *dependency, call fleet.Call, c *exec.Call, outcome exec.Outcome) exec.Outcome {
	if freeAttempt := call.End(outcome.Verdict(), c.FailsFast()); !freeAttempt {
		return outcome
	}
	refusal := g.refuseOpen(d, c)
	outcome.FreeAttempt, outcome.Reason = true, refusal.Reason
	if outcome.RetryAfter == 0 {
		outcome.Parked, outcome.Postpone = refusal.Parked, refusal.Postpone
	}
	return outcome
}

// refuseOpen parks a call, or costs one that fails fast an attempt.
func (g *Guard) refuseOpen(d *dependency, c *exec.Call) exec.Outcome {
	const reason = "the breaker of %q is open"
	if c.FailsFast() {
		return c.FailFast(fmt.Sprintf(reason, d.name), g.Breaker.OpenFor)
	}
	return g.park(d, c, reason)
}

// park takes a reason with a place for the dependency's name.
func (g *Guard) park(d *dependency, c *exec.Call, reason string) exec.Outcome {
	g.mu.Lock()
	if time.Since(g.lastParked) > parkArrives {
		g.look()
	}
	g.lastParked = time.Now()
	g.mu.Unlock()
	delay := fallback
	if c.FailsFast() {
		delay = impatientFallback
	}
	return exec.Outcome{Parked: d.name, Postpone: delay + rand.N(delay), Reason: fmt.Sprintf(reason, d.name)}
}
