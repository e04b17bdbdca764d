package guard

import (
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/tasks"
)

// dependency is what this worker knows of one.
type dependency struct {
	name  string
	limit tasks.Limit
	freed chan struct{} // one of its calls has ended

	epoch     *epoch
	tripped   bool // here, and Redis has not been told
	nextProbe time.Time
	parked    int
	calls     int // under way here
	slow      bool
}

// epoch lasts while a breaker stays in one state. It never changes, so a call
// can tell what has happened since it began.
type epoch struct {
	state   flow.BreakerState
	outages int          // how often the breaker has opened
	counter *breaker.Set // if it is closed
}

// dependency needs g.mu.
func (g *Guard) dependency(name string) *dependency {
	d := g.dependencies[name]
	if d == nil {
		d = &dependency{name: name, limit: g.Limits[name], freed: make(chan struct{}, 1), epoch: &epoch{}}
		g.enter(d, flow.BreakerClosed)
		g.dependencies[name], g.unlisted = d, append(g.unlisted, name)
		g.look()
	}
	return d
}

// enter begins an epoch, and needs g.mu.
func (g *Guard) enter(d *dependency, state flow.BreakerState) {
	next := &epoch{state: state, outages: d.epoch.outages}
	if state.Open() {
		next.outages++
	}
	if state == flow.BreakerClosed {
		settings := g.Breaker
		settings.OnChange = func(string, bool) { g.trip(d, next) } // its first change is to open, and ends the epoch
		next.counter = breaker.New(settings)
	}
	if d.epoch.state != "" {
		g.Logger.Warn("breaker changed", "breaker", d.name, "from", d.epoch.state, "to", state)
	}
	d.epoch = next
}

// trip opens a breaker here at once, and leaves it to the watch to tell Redis.
func (g *Guard) trip(d *dependency, during *epoch) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if d.epoch == during {
		g.enter(d, flow.BreakerOpen)
		d.tripped, d.nextProbe = true, time.Now().Add(g.Breaker.OpenFor)
		g.look()
	}
}

// check reports whether a call can be refused without asking Redis. For one that
// was released, Redis may know better.
func (g *Guard) check(name string, c *exec.Call) (d *dependency, e *epoch, open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	d = g.dependency(name)
	return d, d.epoch, d.tripped || !c.WasParked && d.barred()
}

// barred reports whether not even a probe may go, and needs g.mu.
func (d *dependency) barred() bool {
	return d.epoch.state == flow.BreakerForcedOpen || d.epoch.state == flow.BreakerOpen && time.Now().Before(d.nextProbe)
}

func (g *Guard) epochOf(d *dependency) *epoch {
	g.mu.Lock()
	defer g.mu.Unlock()
	return d.epoch
}
