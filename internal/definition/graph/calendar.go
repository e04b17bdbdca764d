package graph

import (
	"fmt"
	"time"
)

const (
	fullDay = 24 * time.Hour
	// horizonYears bounds the walk through a calendar.
	horizonYears = 30
)

// Calendar says which hours count as business hours.
type Calendar struct {
	zone     *time.Location
	days     [7]bool // by time.Weekday
	hours    []span  // in order, and not overlapping
	holidays map[date]bool
}

// span is a range of a day's clock, which includes opens and not closes.
type span struct{ opens, closes time.Duration }

type date struct {
	year  int
	month time.Month
	day   int
}

func dateOf(t time.Time) date {
	year, month, day := t.Date()
	return date{year, month, day}
}

// Add returns the moment at which a duration, written as for ParseDuration, has
// passed since from. It counts the time during which the zone's clock shows open
// hours, and a day is the open hours of one working day. From outside them, the
// count begins at the next opening. A nil Calendar counts all time.
func (c *Calendar) Add(from time.Time, duration string) (time.Time, error) {
	left, err := c.parse(duration)
	if err != nil || c == nil {
		return from.Add(left), err
	}
	horizon := from.AddDate(horizonYears, 0, 0)
	for t := from.In(c.zone); left <= horizon.Sub(t); {
		open, length := c.stretch(t)
		if open {
			if left <= length {
				return t.Add(left).In(from.Location()), nil
			}
			left -= length
		}
		t = t.Add(length)
	}
	return from, fmt.Errorf("duration %q is too long: on this calendar it ends more than %d years ahead", shorten(duration), horizonYears)
}

// parse reads a duration whose days are those of the calendar.
func (c *Calendar) parse(duration string) (time.Duration, error) {
	if c == nil {
		return ParseDuration(duration)
	}
	var day time.Duration
	for _, s := range c.hours {
		day += s.closes - s.opens
	}
	return parseDuration(duration, day)
}

// stretch says whether t, in the calendar's zone, is open, and for how long that
// is sure to hold. It looks no further than the next change of the clocks.
func (c *Calendar) stretch(t time.Time) (open bool, length time.Duration) {
	reading := t.UTC().Add(offset(t))
	clock, until := reading.Sub(reading.Truncate(fullDay)), fullDay
	if c.days[reading.Weekday()] && !c.holidays[dateOf(reading)] {
		open, until = c.hoursAt(clock)
	}
	length = until - clock
	if _, end := period(t); !end.IsZero() {
		length = min(length, end.Sub(t))
	}
	return open, length
}

// hoursAt says whether a working day is open at this time of day, and until when.
func (c *Calendar) hoursAt(clock time.Duration) (open bool, until time.Duration) {
	for _, s := range c.hours {
		if clock < s.opens {
			return false, s.opens
		}
		if clock < s.closes {
			return true, s.closes
		}
	}
	return false, fullDay
}
