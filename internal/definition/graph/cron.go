package graph

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

var cronParser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

const allHours = 1<<24 - 1

// parseCron returns the function behind [Schedule.Next].
func parseCron(text string, zone *time.Location) (func(time.Time) time.Time, error) {
	normal := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if strings.HasPrefix(normal, "tz=") || strings.HasPrefix(normal, "cron_tz=") {
		return nil, errors.New("give the time zone in the timezone field, not as a prefix")
	}
	if strings.HasPrefix(normal, "@every") {
		return parseEvery(strings.TrimSpace(text)[len("@every"):])
	}
	parsed, err := cronParser.Parse(normal)
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, fmt.Errorf(`%q is not a cron such as "30 9 * * mon-fri", "@daily" or "@every 5m": %w`, text, err)
	}
	spec.Location = time.UTC
	c := zonedCron{spec: spec, zone: zone, fixedHours: spec.Hour&allHours != allHours}
	// A lone comma parses as an empty field, which would be searched for years.
	if min(spec.Second, spec.Minute, spec.Hour) == 0 || c.firstMatch(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("%q never fires: there is no such date or time", text)
	}
	return c.next, nil
}

// checkDialect refuses the crons of other schedulers that would fire at other times here.
// Both AWS and Quartz need a ? for one of the two days, so its place tells them apart.
func checkDialect(text string) error {
	fields := strings.Fields(text)
	const byName = "write days of the week by name, such as mon-fri"
	switch n := len(fields); {
	case strings.HasPrefix(strings.ToLower(text), "cron("):
		return fmt.Errorf("%q is in AWS's form: leave out cron( ) and the year, and %s", text, byName)
	case n >= 5 && slices.ContainsFunc(fields[2:], specialDay.MatchString):
		return fmt.Errorf("%q names a last day, a nearest weekday or an nth weekday, which a cron here cannot: use numbered days, such as 1 or 28", text)
	case n == 6 && (fields[2] == "?" || fields[4] == "?"):
		return fmt.Errorf("%q is in AWS's form, which ends with the year, but six fields here begin with the second: leave out the year, and %s", text, byName)
	case (n == 5 || n == 6) && fields[n-3] == "?" && numberedDay.MatchString(fields[n-1]):
		return fmt.Errorf("%q is in the form of Quartz and AWS, where day 1 is Sunday, but here it is Monday: %s", text, byName)
	default:
		return nil
	}
}

var (
	numberedDay = regexp.MustCompile(`(^|[,-])\d`)
	specialDay  = regexp.MustCompile(`(?i)^(l|lw|l-\d+|\d+[lw]|\w+#\d)$`)
)

// parseEvery counts from the Unix epoch, so that all schedulers find the same
// ticks. The library would count from whenever it is asked, and round in silence.
func parseEvery(text string) (func(time.Time) time.Time, error) {
	interval, err := ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("@every: %w", err)
	}
	if interval == 0 || interval%time.Second != 0 {
		return nil, fmt.Errorf("@every takes whole seconds, at least one, not %v", interval)
	}
	seconds := int64(interval / time.Second)
	return func(t time.Time) time.Time {
		return time.Unix((t.Unix()/seconds+1)*seconds, 0).UTC()
	}, nil
}

// zonedCron finds the ticks of a cron in a zone. The library drops or doubles a
// tick when the clocks change, so it sees only readings of the zone's clock,
// written as times in UTC.
type zonedCron struct {
	spec *cron.SpecSchedule
	zone *time.Location
	// With fixedHours, a skipped reading ticks when the gap ends, and a repeated
	// one only the first time. Without, each reading ticks whenever it is shown.
	fixedHours bool
}

// next searches one period of constant offset after another.
func (c zonedCron) next(after time.Time) time.Time {
	for from := time.Unix(after.Unix()+1, 0).In(c.zone); ; {
		start, end := period(from)
		earliest := from.Add(offset(from))
		if c.fixedHours && !start.IsZero() {
			leftOff := start.Add(offset(start.Add(-time.Second)))
			if from.Equal(start) || leftOff.After(earliest) {
				earliest = leftOff
			}
		}
		tick := c.firstMatch(earliest).Add(-offset(from))
		if tick.Before(from) { // the reading was skipped
			tick = from
		}
		if end.IsZero() || tick.Before(end) {
			return tick.UTC()
		}
		from = end
	}
}

// firstMatch returns the first reading, from this one on, that the cron names.
func (c zonedCron) firstMatch(reading time.Time) time.Time {
	reading = reading.UTC().Add(-time.Second)
	if match := c.spec.Next(reading); !match.IsZero() {
		return match
	}
	// The library gives up after five years, and leap days can be eight apart.
	return c.spec.Next(reading.AddDate(4, 0, 0))
}

// period returns bounds around t within which its zone keeps one offset.
func period(t time.Time) (start, end time.Time) {
	start, end = t.ZoneBounds()
	// Past a zone's listed changes, ZoneBounds ends a leap year a day early.
	if !end.IsZero() && !end.After(t) {
		end = end.Add(24 * time.Hour)
	}
	return start, end
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
