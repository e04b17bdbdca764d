package graph

import "time"

// Calendar says which hours count as business hours.
type Calendar struct{}

// Add returns the moment at which a duration, written as for ParseDuration, has
// passed since from. A nil Calendar counts all time.
func (c *Calendar) Add(from time.Time, duration string) (time.Time, error) {
	d, err := ParseDuration(duration)
	return from.Add(d), err
}
