package graph

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a machine with no zone files must compile what another has published
)

// Schedule starts runs by the clock.
type Schedule struct {
	Input json.RawMessage // clean, and valid for the workflow
	// SkipOverlap drops a tick while the run of the last one is unfinished.
	SkipOverlap bool

	zone *time.Location
	next func(time.Time) time.Time
}

// Next returns the first tick after t, or the zero time if there is none. Ticks
// are whole seconds, and do not depend on when Next is first asked.
func (s *Schedule) Next(t time.Time) time.Time { return s.next(t) }

// Upcoming returns the first n ticks after t, in the schedule's time zone. A nil Schedule has none.
func (s *Schedule) Upcoming(t time.Time, n int) (ticks []time.Time) {
	for s != nil && len(ticks) < n {
		if t = s.Next(t); t.IsZero() {
			break
		}
		ticks = append(ticks, t.In(s.zone))
	}
	return ticks
}

func (f field) schedule() *Schedule {
	o, ok := f.object("cron", "timezone", "input", "overlap")
	if !ok {
		return nil
	}
	s := &Schedule{Input: scheduleInput(o), SkipOverlap: o.get("overlap").choice("allow", "skip") == "skip"}
	s.zone = o.get("timezone").zone()
	cron := o.need("cron")
	if text, ok := cron.text(); ok {
		var err error
		if !f.lenient {
			err = checkDialect(text)
		}
		if err == nil {
			s.next, err = parseCron(text, s.zone)
		}
		if err != nil {
			cron.problem("%v", err)
		}
	}
	return s
}

// scheduleInput checks the input now, as nobody is there to be told at a tick.
func scheduleInput(o fields) json.RawMessage {
	f, input := o.get("input"), json.RawMessage("{}")
	if template := f.template(nothing); template != nil {
		var constant bool
		if input, constant = template.Constant(); !constant {
			f.problem("cannot hold an expression, as there is no run yet (write $${ for a literal ${)")
			return nil
		}
	} else if f.given() {
		return nil
	}
	vars, err := f.graph.Input.Apply(input)
	if err == nil && !f.lenient {
		err = f.graph.CheckSupplied(input, vars)
	}
	if err != nil {
		f.with(cmp.Or(f.value, o.parent.value)).problem("is not a valid input for this workflow: %v", err)
	}
	return input
}

// zoneName leaves out the files that only some machines have, such as localtime.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

func (f field) zone() *time.Location {
	name, ok := f.text()
	switch {
	case !ok, strings.EqualFold(name, "UTC"):
		return time.UTC
	case strings.EqualFold(name, "Local"):
		f.problem("%q differs from one machine to the next: name a zone, such as Europe/Berlin", name)
		return time.UTC
	case zoneName.MatchString(name):
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	f.problem("unknown time zone %q: write an IANA name with its capitals, such as America/New_York or UTC", name)
	return time.UTC
}
