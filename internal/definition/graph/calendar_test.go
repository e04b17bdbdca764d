package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func compileCalendar(t *testing.T, fields string) *Calendar {
	t.Helper()
	g, problems := Compile("", []byte("name: w\nstart: a\nnodes: {a: {type: timer, after: 1d, calendar: c}}\ncalendars: {c: {"+fields+"}}"))
	if g == nil {
		t.Fatal(fields, problems)
	}
	return g.Node("a").Calendar
}

func TestCalendarAdd(t *testing.T) {
	const (
		berlin = "timezone: Europe/Berlin"
		lunch  = "hours: [13:00-17:00, 09:00-12:00]"
		nights = berlin + `, days: [Sunday], hours: "01:00-04:00"`
		inGap  = berlin + `, days: [SUN], hours: "02:15-02:45"`
		always = "days: [mon, tue, wed, thu, fri, sat, sun], hours: 00:00-24:00"
	)
	// 2027-01-04 is a Monday. Berlin's clocks change on March 28 and October 31.
	for _, c := range []struct{ name, calendar, from, duration, want string }{
		{"within a day", "", "2027-01-04T10:00:00Z", "90m", "2027-01-04T11:30:00Z"},
		{"stays at closing", "", "2027-01-08T09:00:00Z", "1d", "2027-01-08T17:00:00Z"},
		{"just past closing", "", "2027-01-08T09:00:00Z", "1d1ms", "2027-01-11T09:00:00.001Z"},
		{"before opening", "", "2027-01-04T03:00:00Z", "1h", "2027-01-04T10:00:00Z"},
		{"from closing", "", "2027-01-04T17:00:00Z", "1h", "2027-01-05T10:00:00Z"},
		{"zero when open", "", "2027-01-04T10:00:00Z", "0s", "2027-01-04T10:00:00Z"},
		{"zero when closed", "", "2027-01-09T10:00:00Z", "0s", "2027-01-11T09:00:00Z"},
		{"24h is three days", "", "2027-01-04T10:00:00Z", "24h", "2027-01-07T10:00:00Z"},
		{"over lunch", lunch, "2027-01-04T11:00:00Z", "2h", "2027-01-04T14:00:00Z"},
		{"half of seven hours", lunch, "2027-01-04T09:00:00Z", "0.5d", "2027-01-04T13:30:00Z"},
		{"holidays", `holidays: [2027-01-05, 2027/1/6, 7 jan 2027, "January 8, 2027"]`, "2027-01-04T10:00:00Z", "1d", "2027-01-11T10:00:00Z"},
		{"a holiday is local", "timezone: Pacific/Auckland, holidays: [2027-01-05]", "2027-01-04T20:00:00Z", "1h", "2027-01-05T21:00:00Z"},
		{"into summer time", berlin, "2027-03-26T16:00:00+01:00", "1d", "2027-03-29T16:00:00+02:00"},
		{"a short night", nights, "2027-03-28T01:00:00+01:00", "3h", "2027-04-04T02:00:00+02:00"},
		{"a long night", nights, "2027-10-31T01:00:00+02:00", "4h", "2027-10-31T04:00:00+01:00"},
		{"skipped hours", inGap, "2027-03-28T00:00:00+01:00", "1m", "2027-04-04T02:16:00+02:00"},
		{"repeated hours", inGap, "2027-10-31T00:00:00+02:00", "31m", "2027-10-31T02:16:00+01:00"},
		{"far ahead", berlin + ", " + always, "2027-01-01T00:00:00Z", "10000d", "2054-05-19T00:00:00Z"},
		{"past the horizon", berlin, "2027-01-04T10:00:00Z", "8000d", "!more than 30 years"},
		{"absurd", "", "2027-01-04T10:00:00Z", "200000d", "!more than 30 years"},
		{"no duration", "", "2027-01-04T10:00:00Z", "soon", "!not a duration"},
	} {
		from, err := ParseTime(c.from)
		if err != nil {
			t.Fatal(err)
		}
		if want, err := ParseTime(c.want); err == nil {
			c.want = want.UTC().String()
		}
		got, err := compileCalendar(t, c.calendar).Add(from, c.duration)
		checkOutcome(t, c.name, got.UTC(), err, c.want)
	}
}

func TestNoCalendarCountsAllTime(t *testing.T) {
	got, err := (*Calendar)(nil).Add(time.Unix(0, 0), "1d1s")
	checkOutcome(t, "1d1s", got.Unix(), err, "86401")
}

// office is a calendar as its author means it, to be walked minute by minute.
type office struct {
	zone           *time.Location
	days, holidays []string
	edges          []string // readings at which it opens and closes, in turn
}

func randomOffice(random *rand.Rand, around time.Time) office {
	o := office{zone: around.Location()}
	for _, day := range random.Perm(7)[:4+random.IntN(4)] {
		o.days = append(o.days, time.Weekday(day).String())
	}
	for range random.IntN(3) {
		o.holidays = append(o.holidays, around.AddDate(0, 0, random.IntN(5)).Format(time.DateOnly))
	}
	for _, half := range random.Perm(49)[:2+2*random.IntN(3)] {
		o.edges = append(o.edges, fmt.Sprintf("%02d:%02d", half/2, half%2*30))
	}
	slices.Sort(o.edges)
	return o
}

func (o office) String() string {
	var hours []string
	for pair := range slices.Chunk(o.edges, 2) {
		hours = append(hours, strings.Join(pair, "-"))
	}
	return fmt.Sprintf("timezone: %s, days: [%s], hours: [%s], holidays: [%s]",
		o.zone, strings.Join(o.days, ", "), strings.Join(hours, ", "), strings.Join(o.holidays, ", "))
}

func (o office) open(t time.Time) bool {
	t = t.In(o.zone)
	day, clock, _ := strings.Cut(t.Format(time.DateTime), " ")
	passed, _ := slices.BinarySearch(o.edges, clock)
	return passed%2 == 1 && slices.Contains(o.days, t.Weekday().String()) && !slices.Contains(o.holidays, day)
}

func (o office) add(t time.Time, minutes int) time.Time {
	for ; minutes > 0; t = t.Add(time.Minute) {
		if o.open(t) {
			minutes--
		}
	}
	return t
}

func TestCalendarAgreesWithCountingMinutes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Among them are changes at midnight, of half an hour, and of a whole day.
	for _, change := range []string{
		"Europe/Berlin 2027-03-28", "Europe/Berlin 2027-10-31", "America/Santiago 2024-04-07", "America/Santiago 2024-09-08",
		"Australia/Lord_Howe 2027-04-04", "Australia/Lord_Howe 2027-10-03", "Pacific/Apia 2011-12-30", "America/New_York 2040-12-31",
	} {
		name, day, _ := strings.Cut(change, " ")
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		midnight, err := time.ParseInLocation(time.DateOnly, day, zone)
		if err != nil {
			t.Fatal(err)
		}
		for range 40 {
			from := midnight.Add(time.Duration(random.IntN(200)-170) * 15 * time.Minute)
			o, minutes := randomOffice(random, from), 15*(1+random.IntN(80))
			got, err := compileCalendar(t, o.String()).Add(from, fmt.Sprint(minutes, "m"))
			if want := o.add(from, minutes); err != nil || !got.Equal(want) {
				t.Fatalf("%dm from %v on {%v}: got %v, %v, want %v", minutes, from, o, got, err, want)
			}
		}
	}
}
