package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func scheduled(t *testing.T, fields string) *Schedule {
	t.Helper()
	return mustCompile(t, header+"  n0: {type: end}\nschedule: {"+fields+"}").Schedule
}

// ticker steps through a schedule in a zone, and checks that each tick is found
// from anywhere before it.
func ticker(t *testing.T, cron, zoneName string, from time.Time) func() time.Time {
	t.Helper()
	s := scheduled(t, fmt.Sprintf("cron: %q, timezone: %s", cron, zoneName))
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return func() time.Time {
		tick := s.Next(from)
		for _, before := range []time.Time{tick.Add(-time.Millisecond), from.Add(tick.Sub(from) / 2).In(zone)} {
			if got := s.Next(before); !got.Equal(tick) || !tick.After(from) || tick.Nanosecond() != 0 {
				t.Fatalf("%s in %s: %v follows %v, but %v follows %v", cron, zone, tick, from, got, before)
			}
		}
		from = tick
		return tick.In(zone)
	}
}

func TestTicks(t *testing.T) {
	// The first time of each row is where the search starts.
	for _, c := range [][3]string{
		{"30 2 * * *", "America/New_York", "2025-03-08T02:30:00-05:00 2025-03-09T03:00:00-04:00 2025-03-10T02:30:00-04:00"},
		{"30 1 * * *", "America/New_York", "2025-11-01T01:30:00-04:00 2025-11-02T01:30:00-04:00 2025-11-03T01:30:00-05:00"},
		{"30 1 * * *", "America/New_York", "2025-11-02T01:10:00-05:00 2025-11-03T01:30:00-05:00"},
		{"@hourly", "America/New_York", "2025-11-02T00:00:00-04:00 2025-11-02T01:00:00-04:00 2025-11-02T01:00:00-05:00 2025-11-02T02:00:00-05:00"},
		{"30 0-23 * * *", "America/New_York", "2025-03-09T01:30:00-05:00 2025-03-09T03:30:00-04:00"},
		{"0,30 2,3 * * *", "Europe/Berlin", "2025-03-30T00:00:00+01:00 2025-03-30T03:00:00+02:00 2025-03-30T03:30:00+02:00"},
		{"0 2,3 * * sun", "Europe/Berlin", "2025-10-26T00:00:00+02:00 2025-10-26T02:00:00+02:00 2025-10-26T03:00:00+01:00 2025-11-02T02:00:00+01:00"},
		{"15 2 * * *", "Australia/Lord_Howe", "2025-10-04T02:15:00+10:30 2025-10-05T02:30:00+11:00 2025-10-06T02:15:00+11:00"},
		{"45 1 * * *", "Australia/Lord_Howe", "2025-04-05T01:45:00+11:00 2025-04-06T01:45:00+11:00 2025-04-07T01:45:00+10:30"},
		{"@DAILY", "America/Santiago", "2025-09-06T00:00:00-04:00 2025-09-07T01:00:00-03:00 2025-09-08T00:00:00-03:00"},
		{"30 23 * * sat", "America/Santiago", "2025-04-05T00:00:00-03:00 2025-04-05T23:30:00-03:00 2025-04-12T23:30:00-04:00"},
		{"0 0 29 2 *", "Europe/Berlin", "2096-02-29T00:00:00+01:00 2104-02-29T00:00:00+01:00"},
		{"*/20 0 9 * * MON-FRI", "UTC", "2025-01-03T09:00:20Z 2025-01-03T09:00:40Z 2025-01-06T09:00:00Z"},
		{"0 0 13 * fri", "UTC", "2025-01-04T00:00:00Z 2025-01-10T00:00:00Z 2025-01-13T00:00:00Z"},
		{"@every 7m", "UTC", "1970-01-01T23:50:00.5Z 1970-01-01T23:55:00Z 1970-01-02T00:02:00Z"},
		{"@every 1d", "Europe/Berlin", "2025-03-29T12:00:00Z 2025-03-30T01:00:00+01:00 2025-03-31T02:00:00+02:00"},
	} {
		times := strings.Fields(c[2])
		from, err := ParseTime(times[0])
		if err != nil {
			t.Fatal(err)
		}
		next := ticker(t, c[0], c[1], from)
		for _, want := range times[1:] {
			if got := next().Format(time.RFC3339); got != want {
				t.Errorf("%s in %s: got %s, want %s", c[0], c[1], got, want)
			}
		}
	}
}

var changingZones = []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "America/Havana"}

func TestFixedHoursTickOnceADay(t *testing.T) {
	for _, zone := range changingZones {
		// 2040 is a leap year past the changes that zone files list.
		for _, year := range []int{2025, 2040} {
			for _, cron := range []string{"0 0 * * *", "30 0 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *", "59 59 23 * * *"} {
				next := ticker(t, cron, zone, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
				year, month, day := next().Date()
				for i := 1; i < 400; i++ {
					want := time.Date(year, month, day+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
					if tick := next(); tick.Format(time.DateOnly) != want {
						t.Fatalf("%s in %s: got %v, want a tick on %s", cron, zone, tick, want)
					}
				}
			}
		}
	}
}

func TestEveryHourFollowsElapsedTime(t *testing.T) {
	for _, zone := range changingZones {
		last := time.Date(2025, 1, 1, 0, 10, 0, 0, time.UTC)
		for next := ticker(t, "10,40 * * * *", zone, last); last.Year() == 2025; {
			tick := next()
			if tick.Sub(last) != 30*time.Minute {
				t.Fatalf("%s: %v follows %v", zone, tick, last)
			}
			last = tick
		}
	}
}

func TestScheduleFields(t *testing.T) {
	plain := scheduled(t, `cron: "@daily"`)
	if tick := plain.Next(time.Unix(1, 0)); string(plain.Input) != "{}" || plain.SkipOverlap || tick.Unix() != 86400 {
		t.Errorf("got %+v, which ticks at %v", plain, tick)
	}
	full := scheduled(t, `cron: "@daily", overlap: skip, input: {amount: 5.00, note: "$${x}"}`)
	if string(full.Input) != `{"amount":5.00,"note":"${x}"}` || !full.SkipOverlap {
		t.Errorf("got %s, %t", full.Input, full.SkipOverlap)
	}
}
