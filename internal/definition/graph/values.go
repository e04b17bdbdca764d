package graph

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/stride/stride/internal/jsonx"
)

const (
	decimal          = `([0-9]{1,30}(?:\.[0-9]{1,30})?)`
	maxDurationBytes = 100
)

var (
	bareNumber   = regexp.MustCompile(`^` + decimal + `$`)
	durationTerm = regexp.MustCompile(`^` + decimal + ` *([a-zµ]+) *`)
	units        = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "m": time.Minute, "h": time.Hour, "d": fullDay,
	}
)

// ParseDuration reads a duration such as 250ms, 90s, 1.5h, 3d or 1d12h. A day
// is 24 hours.
func ParseDuration(text string) (time.Duration, error) { return parseDuration(text, fullDay) }

func parseDuration(text string, day time.Duration) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	switch {
	case bareNumber.MatchString(rest):
		return 0, fmt.Errorf("duration %s needs a unit, such as %[1]ss or %[1]sh", rest)
	case strings.HasPrefix(rest, "-"):
		return 0, fmt.Errorf("duration %q is negative", shorten(text))
	case strings.HasSuffix(text, "M") && strings.Count(rest, "h") == 0:
		return 0, fmt.Errorf("duration %q could mean minutes or months: write m for minutes, or use days", shorten(text))
	}
	total := new(big.Rat)
	for more := true; more; more = rest != "" {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || units[term[2]] == 0 || len(rest) > maxDurationBytes {
			return 0, fmt.Errorf("%q is not a duration such as 250ms, 90s, 15m, 2h or 3d", shorten(text))
		}
		unit := units[term[2]]
		if unit == fullDay {
			unit = day
		}
		amount, _ := new(big.Rat).SetString(term[1])
		total.Add(total, amount.Mul(amount, big.NewRat(int64(unit), 1)))
		rest = rest[len(term[0]):]
	}
	nanoseconds := new(big.Int).Quo(total.Num(), total.Denom())
	if !nanoseconds.IsInt64() {
		return 0, fmt.Errorf("duration %q is too long: the limit is 292 years", text)
	}
	return time.Duration(nanoseconds.Int64()), nil
}

// ParseTime reads an RFC 3339 time, which may have a space for its T, letters in
// lower case, and no colon in its offset. It never guesses a time zone.
func ParseTime(text string) (time.Time, error) {
	normal := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, normal); err == nil {
			return t, nil
		}
	}
	const example = "2030-01-31T09:00:00Z or 2030-01-31T09:00:00+01:00"
	for _, zoneless := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if _, err := time.Parse(zoneless, normal); err == nil {
			return time.Time{}, fmt.Errorf("time %q has no time zone: write it like %s", shorten(text), example)
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as %s", shorten(text), example)
}

// MaxSeats is the limit on a list of assignees.
const MaxSeats = 100

// ParseAssignees reads one "user:x" or "group:y", or a list of them in which
// lists may nest. Each entry is a seat, so repeats and the order are kept. None
// is no error. A person's name comes back as PersonName gives it.
func ParseAssignees(raw json.RawMessage) ([]string, error) {
	var assignees []string
	var add func(json.RawMessage) error
	add = func(raw json.RawMessage) error {
		if jsonx.Kind(raw) == "list" {
			items, err := jsonx.Items(raw)
			for i := 0; i < len(items) && err == nil; i++ {
				err = add(items[i])
			}
			return err
		}
		assignee := jsonx.Text(raw)
		if !isAssignee(assignee) {
			return fmt.Errorf(`%s is not an assignee: write "user:NAME" or "group:NAME"`, oneLine(string(raw)))
		}
		if name, isPerson := strings.CutPrefix(assignee, "user:"); isPerson {
			assignee = "user:" + PersonName(name)
		}
		assignees = append(assignees, assignee)
		if len(assignees) > MaxSeats {
			return fmt.Errorf("more than the limit of %d assignees: name a group instead", MaxSeats)
		}
		return nil
	}
	if err := add(raw); err != nil {
		return nil, err
	}
	return assignees, nil
}

// isAssignee refuses blanks around the name, which nobody would ever match.
func isAssignee(text string) bool {
	kind, name, _ := strings.Cut(text, ":")
	return (kind == "user" || kind == "group") && name != "" &&
		name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}
