package store

import (
	"testing"
	"time"

	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/tasks"
)

func TestAnOutageFreesNoPlaceUnderALimit(t *testing.T) {
	s, err := Open(t.Context(), redistest.Start(t).URL())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	admit := func(holder string, want Admission) {
		t.Helper()
		lapsed := Lease{Dependency: "bank", Holder: holder, Lasts: -time.Second}
		if got, err := s.Dependencies.Admit(t.Context(), lapsed, tasks.Limit{Concurrency: 1}, Applicant{Queue: "q", ID: holder}); got != want {
			t.Errorf("%s got %q, %v; want %q", holder, got, err, want)
		}
	}
	admit("dead", Admitted)
	admit("cut off", Admitted)
	s.Pool.HIncrBy(t.Context(), dependencyPrefix+"bank", "counted", -time.Minute.Milliseconds())
	admit("after the outage", RefusedLimit)
}
