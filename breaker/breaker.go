// Package breaker keeps a circuit breaker for each named dependency, so that
// calls to one that is down wait instead of failing. A Set's state is its own;
// workers count failures with one, and share the result through Redis. The rules
// of that shared breaker are in package breaker/fleet.
package breaker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"
)

const (
	defaultFailures = 10
	defaultOpenFor  = 5 * time.Second
	probeWait       = time.Second // for callers that find the probe under way
)

// Settings apply to every breaker of a Set. The zero value gives the defaults.
type Settings struct {
	// Failures in a row open a breaker (default 10), once they also match the
	// calls under way: bad calls that fail at once must not outvote good ones
	// that are still running.
	Failures uint32
	// OpenFor is how long calls are refused before one probes (default 5 s).
	OpenFor time.Duration
	// OnChange is told when a breaker opens, also after a failed probe, or closes
	// (default: it is logged). It must not use the Set.
	OnChange func(name string, open bool)
}

// WithDefaults fills in what is unset.
func (s Settings) WithDefaults() Settings {
	s.Failures = cmp.Or(s.Failures, defaultFailures)
	s.OpenFor = cmp.Or(max(s.OpenFor, 0), defaultOpenFor)
	if s.OnChange == nil {
		s.OnChange = logChange
	}
	return s
}

func logChange(name string, open bool) {
	if open {
		slog.Warn("breaker opened", "breaker", name)
	} else {
		slog.Info("breaker closed", "breaker", name)
	}
}

// Verdict is what a call showed of its dependency's health.
type Verdict int

// The verdicts.
const (
	Success Verdict = iota
	Failure
	Inconclusive // the call was cancelled, or refused for reasons of its own
)

// gobreaker takes verdicts as errors.
var (
	errFailure      = errors.New("failure")
	errInconclusive = errors.New("inconclusive")
)

// OpenError says that a call was not let through.
type OpenError struct {
	Name       string
	RetryAfter time.Duration // always positive
}

func (e *OpenError) Error() string { return fmt.Sprintf("the breaker of %q is open", e.Name) }

// Set holds breakers by name, each made at its first use and kept for good. It
// is safe for concurrent use.
type Set struct {
	settings Settings
	circuits sync.Map // name to *circuit
}

type circuit struct {
	breaker   *gobreaker.TwoStepCircuitBreaker[struct{}]
	openUntil atomic.Pointer[time.Time]
}

// New returns a Set whose breakers are all closed.
func New(settings Settings) *Set { return &Set{settings: settings.WithDefaults()} }

// Permit is leave to make one call. The zero Permit belongs to no breaker.
type Permit struct{ done func(error) }

// Allow asks to call a dependency. It returns an [*OpenError], or a Permit whose
// Done must be called exactly once: until then, a probe shuts out all other calls.
func (s *Set) Allow(name string) (Permit, error) {
	c := s.circuit(name)
	done, err := c.breaker.Allow()
	if err == nil {
		return Permit{done}, nil
	}
	wait := time.Until(*c.openUntil.Load())
	if wait <= 0 {
		wait = min(probeWait, s.settings.OpenFor)
	}
	return Permit{}, &OpenError{Name: name, RetryAfter: wait}
}

// Done reports how the call went.
func (p Permit) Done(verdict Verdict) {
	if p.done == nil {
		return
	}
	switch verdict {
	case Success:
		p.done(nil)
	case Failure:
		p.done(errFailure)
	default:
		p.done(errInconclusive)
	}
}

func (s *Set) circuit(name string) *circuit {
	found, ok := s.circuits.Load(name)
	if !ok {
		found, _ = s.circuits.LoadOrStore(name, newCircuit(name, s.settings))
	}
	return found.(*circuit)
}

// newCircuit counts with no time window: gobreaker would forget calls that
// outlast it, which is how a dependency that hangs fails.
func newCircuit(name string, settings Settings) *circuit {
	c := &circuit{}
	c.breaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Name:        name,
		MaxRequests: 1,
		Timeout:     settings.OpenFor,
		IsExcluded:  func(err error) bool { return errors.Is(err, errInconclusive) },
		ReadyToTrip: func(n gobreaker.Counts) bool {
			underWay := n.Requests - n.TotalSuccesses - n.TotalFailures - n.TotalExclusions
			return n.ConsecutiveFailures >= max(settings.Failures, underWay)
		},
		OnStateChange: func(name string, _, to gobreaker.State) {
			switch to {
			case gobreaker.StateOpen:
				c.openUntil.Store(new(time.Now().Add(settings.OpenFor)))
				settings.OnChange(name, true)
			case gobreaker.StateClosed:
				settings.OnChange(name, false)
			}
		},
	})
	return c
}
