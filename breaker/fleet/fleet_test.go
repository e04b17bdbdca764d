package fleet_test

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/breaker"
	"github.com/stride/stride/breaker/fleet"
	"github.com/stride/stride/flow"
)

func newBreaker() *fleet.Breaker {
	return fleet.New("bank", breaker.Settings{Failures: 2, OpenFor: time.Minute}, slog.New(slog.DiscardHandler), func() {})
}

func begin(t *testing.T, b *fleet.Breaker) fleet.Call {
	t.Helper()
	call, ok := b.Epoch().Begin()
	if !ok {
		t.Fatal("the call was refused")
	}
	return call
}

func TestOnlyFailuresOfAnOutageAreFree(t *testing.T) {
	b := newBreaker()
	slow := begin(t, b)
	if begin(t, b).End(breaker.Failure, false) {
		t.Error("a failure before the breaker opened was free")
	}
	if !begin(t, b).End(breaker.Failure, false) || !b.Tripped() {
		t.Error("the second failure must open the breaker, and be free")
	}
	b.TripShared()
	b.Adopt(flow.BreakerClosed, 0)
	if !slow.End(breaker.Failure, false) {
		t.Error("a call that outlasted the outage spent an attempt")
	}
	if !fleet.Probe().End(breaker.Failure, false) {
		t.Error("a failed probe spent an attempt")
	}
	if fleet.Probe().End(breaker.Failure, true) || fleet.Probe().End(breaker.Inconclusive, false) {
		t.Error("a probe that fails fast, or shows nothing, was free")
	}
}

func TestATripStandsUntilTheFleetIsTold(t *testing.T) {
	b := newBreaker()
	for range 2 {
		begin(t, b).End(breaker.Failure, false)
	}
	b.Adopt(flow.BreakerClosed, 0)
	if e, refused := b.Check(true); !refused || e.State() != flow.BreakerOpen {
		t.Errorf("an older reading left the breaker %s, refusing: %t", e.State(), refused)
	}
	b.TripShared()
	if _, refused := b.Check(true); refused {
		t.Error("a released call was not left to the fleet")
	}
}

func TestAProbeMayGoAfterThePauseUnlessTheBreakerIsForced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for state, forced := range map[flow.BreakerState]bool{flow.BreakerOpen: false, flow.BreakerForcedOpen: true} {
			b := newBreaker()
			b.Adopt(state, time.Minute)
			if _, refused := b.Check(false); !refused {
				t.Errorf("%s: a call went during the pause", state)
			}
			time.Sleep(time.Minute)
			if _, refused := b.Check(false); refused != forced {
				t.Errorf("%s: refusing after the pause: %t", state, refused)
			}
		}
	})
}
