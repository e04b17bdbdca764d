// Package fleet holds the rules of a breaker that all workers share: which
// failures count, when it opens, when a probe may go, and when a failed call
// spends no attempt. It does no I/O. Redis keeps the shared state, and picks the
// one probe of the whole fleet.
//
// Only Stride's workers are meant to use it, and it may change in any release.
// For a breaker in your own program, use package breaker.
package fleet

import (
	"log/slog"
	"sync"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/flow"
)

// Breaker is one worker's view of a shared breaker. It is safe for concurrent use.
type Breaker struct {
	name     string
	settings breaker.Settings
	log      *slog.Logger
	onTrip   func()

	mu        sync.Mutex
	epoch     *Epoch
	tripped   bool // here, and the fleet has not been told
	nextProbe time.Time
}

// Epoch lasts while a breaker stays in one state. It never changes, so a call
// can tell what has happened since it began.
type Epoch struct {
	of      *Breaker
	state   flow.BreakerState
	outages int          // how often the breaker has opened
	counter *breaker.Set // if it is closed
}

// State is the breaker's state throughout the epoch.
func (e *Epoch) State() flow.BreakerState { return e.state }

// New returns a closed Breaker. It calls onTrip, which must not use it, when this
// worker's failures open it.
func New(name string, settings breaker.Settings, log *slog.Logger, onTrip func()) *Breaker {
	b := &Breaker{name: name, settings: settings.WithDefaults(), log: log, onTrip: onTrip, epoch: &Epoch{}}
	b.enter(flow.BreakerClosed)
	return b
}

// enter begins an epoch, and needs b.mu.
func (b *Breaker) enter(state flow.BreakerState) {
	next := &Epoch{of: b, state: state, outages: b.epoch.outages}
	if state.Open() {
		next.outages++
	}
	if state == flow.BreakerClosed {
		settings := b.settings
		settings.OnChange = func(string, bool) { b.trip(next) } // its first change is to open, and ends the epoch
		next.counter = breaker.New(settings)
	}
	if b.epoch.state != "" {
		b.log.Warn("breaker changed", "breaker", b.name, "from", b.epoch.state, "to", state)
	}
	b.epoch = next
}

// trip is where a breaker opens: the epoch's counter has seen the failures that
// [breaker.Settings] asks for. It opens here at once, before the fleet is told.
func (b *Breaker) trip(during *Epoch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.epoch == during {
		b.enter(flow.BreakerOpen)
		b.tripped, b.nextProbe = true, time.Now().Add(b.settings.OpenFor)
		b.onTrip()
	}
}

// Tripped reports whether the breaker has opened here, and the fleet has not been told.
func (b *Breaker) Tripped() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tripped
}

// TripShared records that the fleet has been told.
func (b *Breaker) TripShared() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tripped = false
}

// Adopt takes the fleet's state, unless that would undo a trip which it has not heard of.
func (b *Breaker) Adopt(state flow.BreakerState, nextProbe time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tripped {
		return
	}
	if b.nextProbe = time.Now().Add(nextProbe); state != b.epoch.state {
		b.enter(state)
	}
}

// Epoch returns the current epoch.
func (b *Breaker) Epoch() *Epoch {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.epoch
}

// Check reports whether a call can be refused without asking the fleet. For one
// that was parked and then released, the fleet may know better.
func (b *Breaker) Check(wasParked bool) (e *Epoch, refused bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	barred := b.epoch.state == flow.BreakerForcedOpen || b.untilProbe() > 0
	return b.epoch, b.tripped || !wasParked && barred
}

// UntilProbe is how long an open breaker bars even a probe. It is 0 in the other
// states: one that is forced open has no probes.
func (b *Breaker) UntilProbe() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.untilProbe()
}

func (b *Breaker) untilProbe() time.Duration {
	if b.epoch.state != flow.BreakerOpen {
		return 0
	}
	return max(time.Until(b.nextProbe), 0)
}
