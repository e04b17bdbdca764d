package guard

import (
	"github.com/stride/stride/breaker/fleet"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/tasks"
)

// dependency is what this worker knows of one.
type dependency struct {
	name    string
	limit   tasks.Limit
	breaker *fleet.Breaker
	freed   chan struct{} // one of its calls has ended

	parked int
	calls  int // under way here
	slow   bool
}

// dependency needs g.mu.
func (g *Guard) dependency(name string) *dependency {
	d := g.dependencies[name]
	if d == nil {
		d = &dependency{name: name, limit: g.Limits[name], freed: make(chan struct{}, 1)}
		d.breaker = fleet.New(name, g.Breaker, g.Logger, g.look) // the watch tells Redis of a trip
		g.dependencies[name], g.unlisted = d, append(g.unlisted, name)
		g.look()
	}
	return d
}

// check reports whether a call can be refused without asking Redis.
func (g *Guard) check(name string, c *exec.Call) (d *dependency, e *fleet.Epoch, open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	d = g.dependency(name)
	e, open = d.breaker.Check(c.WasParked)
	return d, e, open
}
