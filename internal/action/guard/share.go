package guard

import (
	"context"
	"time"

	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/tasks"
)

const (
	// A dependency may hold this many handlers for each one that stays free, so
	// seven in eight if it is alone.
	share = 7
	// A released call gets more, since Redis cannot choose the worker that it goes to.
	releasedShare = 31
	// fewHandlers is too few to keep one free without halving the throughput.
	fewHandlers = 2

	// A dependency is slow if its last call took longer than this. A call to any
	// other waits this long for a place, which is cheaper than being parked.
	slowCall = 100 * time.Millisecond
)

// room is how many more handlers a dependency may take, and needs g.mu.
func (g *Guard) room(d *dependency, share int) int {
	free := g.Concurrency - g.calls
	room := (share*free - d.calls) / (share + 1)
	if g.Concurrency <= fewHandlers {
		room = free
	}
	if d.calls == 0 { // or others could keep it out for good
		return max(room, 1)
	}
	return room
}

// takeHandler reports whether a call may go on to hold its handler. If so, call
// freeHandler afterwards.
func (g *Guard) takeHandler(ctx context.Context, d *dependency, wasParked bool) bool {
	var patience <-chan time.Time
	for timedOut := false; ; {
		if taken, slow := g.tryHandler(d, wasParked, timedOut); taken || slow {
			return taken
		}
		if patience == nil {
			patience = time.After(slowCall)
		}
		select {
		case <-d.freed:
		case <-patience:
			timedOut = true
		case <-ctx.Done():
			return false
		}
	}
}

func (g *Guard) tryHandler(d *dependency, wasParked, timedOut bool) (taken, slow bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if wasParked {
		taken = g.room(d, releasedShare) > 0
	} else { // it must not keep taking the places that are freed for parked calls; under a limit, Redis sees to that
		overtakes := d.slow && d.parked > 0 && d.calls > 0 && d.limit == tasks.Limit{}
		taken = g.room(d, share) > 0 && !overtakes
	}
	if taken {
		d.calls++
		g.calls++
	} else if timedOut {
		d.slow = true
	}
	return taken, d.slow
}

func (g *Guard) freeHandler(d *dependency, called bool, held time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	d.calls--
	g.calls--
	redisx.Notify(d.freed)
	if called {
		if d.slow = held > slowCall; d.parked > 0 {
			g.look()
		}
	}
}
