package guard

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/store"
)

const (
	// The watch looks this often when there are tasks to release, and otherwise
	// often enough to make up for a lost message within a second.
	busyLook = 20 * time.Millisecond
	idleLook = 500 * time.Millisecond
	// leastPause gathers the calls that end together into one look.
	leastPause = 2 * time.Millisecond
	// parkArrives is how long the watch stays busy for a task that was just parked.
	parkArrives = time.Second
)

// Start returns a Guard once it knows the breakers. Until ctx ends, it follows
// them and releases parked tasks. stop ends that sooner, and waits for it.
func Start(ctx context.Context, s *store.Dependencies, cfg Config) (g *Guard, stop func(), err error) {
	cfg.Breaker = cfg.Breaker.WithDefaults()
	g = &Guard{Config: cfg, store: s, wake: make(chan struct{}, 1), dependencies: map[string]*dependency{}}
	for name, limit := range cfg.Limits {
		g.dependency(name)
		if err := redisx.Retry(ctx, func() error { return s.SetLimit(ctx, name, limit) }); err != nil {
			return nil, nil, err
		}
	}
	if err := redisx.Retry(ctx, func() error { return g.catchUp(ctx) }); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	subscription := s.SubscribeToBreakers(ctx)
	var loops sync.WaitGroup
	loops.Go(func() { g.watch(ctx) })
	loops.Go(func() {
		for range subscription.ChannelWithSubscriptions() { // a new subscription may have missed anything
			g.look()
		}
	})
	return g, func() {
		cancel()
		_ = subscription.Close() // nothing is left to do about an error
		loops.Wait()
	}, nil
}

func (g *Guard) look() { redisx.Notify(g.wake) }

func (g *Guard) watch(ctx context.Context) {
	queues := slices.Sorted(maps.Keys(g.Queues))
	redisx.Every(ctx, leastPause, g.Logger.With("job", "follow breakers and release parked calls"), func() (bool, error) {
		if err := g.catchUp(ctx); err != nil {
			return false, err
		}
		rooms, pause := g.releasable()
		for name, room := range rooms {
			if err := g.store.Release(ctx, name, room, queues); err != nil {
				return false, err
			}
		}
		select {
		case <-g.wake:
		case <-time.After(pause):
		case <-ctx.Done():
		}
		return false, nil
	})
}

// catchUp tells Redis what is new here, and then takes Redis's word. Only one
// goroutine calls it, so a reading never undoes a trip that came after it.
func (g *Guard) catchUp(ctx context.Context) error {
	unlisted, tripped := g.news()
	if err := g.store.AddDependencies(ctx, unlisted); err != nil {
		return err
	}
	for _, d := range tripped {
		if err := g.store.Trip(ctx, d.name, g.Breaker.OpenFor); err != nil {
			return err
		}
	}
	troubled, err := g.store.TroubledBreakers(ctx)
	if err != nil {
		return err
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.unlisted = g.unlisted[len(unlisted):]
	for _, d := range tripped {
		d.breaker.TripShared()
	}
	g.adopt(troubled)
	return nil
}

func (g *Guard) news() (unlisted []string, tripped []*dependency) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, d := range g.dependencies {
		if d.breaker.Tripped() {
			tripped = append(tripped, d)
		}
	}
	return g.unlisted, tripped
}

// adopt needs g.mu.
func (g *Guard) adopt(troubled []store.Breaker) {
	read := map[*dependency]store.Breaker{}
	for _, b := range troubled {
		read[g.dependency(b.Name)] = b
	}
	for _, d := range g.dependencies {
		b, ok := read[d]
		if !ok {
			b.State = flow.BreakerClosed
		}
		d.parked = b.Parked
		d.breaker.Adopt(b.State, b.NextProbe)
	}
}

// releasable returns this worker's room for each dependency whose parked tasks
// may go, and how long to pause before the next look.
func (g *Guard) releasable() (rooms map[string]int, pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rooms, pause = map[string]int{}, idleLook
	for name, d := range g.dependencies {
		switch wait := d.breaker.UntilProbe(); {
		case d.parked == 0, d.breaker.Epoch().State() == flow.BreakerForcedOpen:
		case wait > 0:
			pause = min(pause, wait)
		default:
			rooms[name] = g.room(d, share)
		}
	}
	if len(rooms) > 0 || time.Since(g.lastParked) < parkArrives {
		pause = min(pause, busyLook)
	}
	return rooms, pause
}
