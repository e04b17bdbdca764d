package breaker_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stride/stride/breaker"
)

func allow(t *testing.T, set *breaker.Set, name string) breaker.Permit {
	t.Helper()
	permit, err := set.Allow(name)
	if err != nil {
		t.Fatal(err)
	}
	return permit
}

func report(t *testing.T, set *breaker.Set, times int, verdict breaker.Verdict) {
	t.Helper()
	for range times {
		allow(t, set, "db").Done(verdict)
	}
}

func requireWait(t *testing.T, set *breaker.Set, want time.Duration) {
	t.Helper()
	_, err := set.Allow("db")
	if open, ok := errors.AsType[*breaker.OpenError](err); !ok || open.RetryAfter != want {
		t.Fatalf("got %#v, want a wait of %v", err, want)
	}
}

func TestBadCallsAmongGoodOnesLeaveItClosed(t *testing.T) {
	set := breaker.New(breaker.Settings{})
	for range 100 {
		report(t, set, 5, breaker.Failure)
		report(t, set, 20, breaker.Inconclusive)
		report(t, set, 1, breaker.Success)
	}
	for range 100 {
		defer allow(t, set, "db").Done(breaker.Success)
	}
	report(t, set, 30, breaker.Failure)
}

func TestOpensProbesAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := breaker.New(breaker.Settings{})
		report(t, set, 10, breaker.Failure)
		time.Sleep(2 * time.Second)
		requireWait(t, set, 3*time.Second)
		allow(t, set, "another").Done(breaker.Success)

		time.Sleep(4 * time.Second)
		probe := allow(t, set, "db")
		requireWait(t, set, time.Second)
		probe.Done(breaker.Inconclusive)
		report(t, set, 1, breaker.Failure)
		requireWait(t, set, 5*time.Second)

		time.Sleep(6 * time.Second)
		report(t, set, 1, breaker.Success)
		report(t, set, 9, breaker.Failure)
	})
}

func TestADependencyThatHangsOpensIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := breaker.New(breaker.Settings{})
		var permits []breaker.Permit
		for range 200 {
			permits = append(permits, allow(t, set, "db"))
		}
		time.Sleep(time.Hour)
		for _, permit := range permits {
			permit.Done(breaker.Failure)
		}
		requireWait(t, set, 5*time.Second)
	})
}
