package graph

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const maxSpans = 12 // in one day

func (c *compiler) declareCalendars(f field) {
	if !f.is(kindObject, "an object of calendars by name") {
		if f.given() {
			c.calendars = nil
		}
		return
	}
	for _, m := range f.value.members {
		o, _ := f.child(m.key, m.value).object("timezone", "days", "hours", "holidays")
		c.calendars[f.with(m.name()).name("")] = &Calendar{
			zone: o.get("timezone").zone(), days: o.get("days").weekdays(),
			hours: o.get("hours").openHours(), holidays: o.get("holidays").holidays(),
		}
	}
	c.calendarNames = slices.Sorted(maps.Keys(c.calendars))
}

// namedCalendar reads the name of a calendar.
func (f field) namedCalendar() *Calendar {
	name, ok := f.text()
	if !ok {
		return nil
	}
	if f.calendars != nil && f.calendars[name] == nil {
		f.problem("%q is not declared in calendars%s", name, didYouMean(f.nearest(name, f.calendarNames)))
	}
	return f.calendars[name]
}

var dayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func (f field) weekdays() (days [7]bool) {
	if !f.given() {
		return [7]bool{false, true, true, true, true, true, false}
	}
	items, ok := f.list("a list of days, such as [mon, tue]")
	if ok && len(items) == 0 {
		f.problem("names no day, so no time would ever pass")
	}
	for _, item := range items {
		if day := item.weekday(); day >= 0 {
			days[day] = true
		}
	}
	return days
}

// weekday reads a day's name, of which three letters are enough, or returns -1.
func (f field) weekday() int {
	text := strings.ToLower(f.value.text)
	for day, short := range dayNames {
		if strings.HasPrefix(text, short) && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), text) {
			return day
		}
	}
	return slices.Index(dayNames, f.choice(dayNames...))
}

func (f field) openHours() []span {
	hours, items := []span{}, []field{f}
	if f.given() && f.value.kind == kindList {
		items, _ = f.list("a list")
	}
	if len(items) == 0 || len(items) > maxSpans {
		f.problem("a day has from 1 to %d ranges of hours, not %d", maxSpans, len(items))
		items = nil
	}
	for _, item := range items {
		text, ok := item.text()
		if !ok {
			continue
		}
		s, err := parseSpan(text)
		switch {
		case err != nil:
			item.problem("%v", err)
		case slices.ContainsFunc(hours, func(other span) bool { return s.opens < other.closes && other.opens < s.closes }):
			item.problem("%q overlaps another range", text)
		default:
			hours = append(hours, s)
		}
	}
	if len(hours) == 0 {
		return []span{{9 * time.Hour, 17 * time.Hour}}
	}
	slices.SortFunc(hours, func(a, b span) int { return cmp.Compare(a.opens, b.opens) })
	return hours
}

const timeOfDay = `((?:[01]?\d|2[0-3]):[0-5]\d|24:00)`

var spanPattern = regexp.MustCompile(`^\s*` + timeOfDay + `\s*[-–]\s*` + timeOfDay + `\s*$`)

func parseSpan(text string) (span, error) {
	match := spanPattern.FindStringSubmatch(text)
	if match == nil {
		return span{}, fmt.Errorf(`%q is not a range of a 24-hour clock, such as "09:00-17:00"`, text)
	}
	sinceMidnight := func(clock string) time.Duration {
		d, _ := ParseDuration(strings.Replace(clock, ":", "h", 1) + "m") // the pattern has checked it
		return d
	}
	s := span{sinceMidnight(match[1]), sinceMidnight(match[2])}
	if s.closes <= s.opens {
		return span{}, fmt.Errorf(`%q must end after it begins: use a 24-hour clock, and write a night as ["22:00-24:00", "00:00-06:00"]`, text)
	}
	return s, nil
}

func (f field) holidays() map[date]bool {
	items, _ := f.list("a list of dates, such as [2027-12-25]")
	holidays := make(map[date]bool, len(items))
	for _, item := range items {
		if text, ok := item.text(); ok {
			day, err := parseDate(text)
			if err != nil {
				item.problem("%v", err)
			}
			holidays[day] = true
		}
	}
	return holidays
}

var (
	// dateLayouts leave no doubt which number is the day.
	dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}
	yearLast    = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d+$`)
)

func parseDate(text string) (date, error) {
	text = strings.TrimSpace(text)
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return dateOf(t), nil
		}
	}
	if yearLast.MatchString(text) {
		return date{}, fmt.Errorf("date %q is in an order that differs by country: write it as YYYY-MM-DD", text)
	}
	return date{}, fmt.Errorf("%q is not a date: write it as YYYY-MM-DD, such as 2027-12-25", text)
}
