package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// checkOutcome wants got to print as want, or an error with the text after "!".
func checkOutcome(t *testing.T, input string, got any, err error, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got error %v, want %s", input, err, cause)
		}
	} else if err != nil || fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, %v, want %s", input, got, err, want)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]string{
		"250ms": "250ms", "90s": "1m30s", "3d": "72h0m0s", "1d12h": "36h0m0s", "1.5h": "1h30m0s",
		"0s": "0s", "0.1s": "100ms", "2H 30M": "2h30m0s", "010s": "10s",
		"30": "!needs a unit", "-1s": "!negative", "1h-5m": "!not a duration", "": "!not a duration",
		"1w": "!not a duration", "3M": "!minutes or months", "106752d": "!too long", "100000d100000d": "!too long",
	} {
		got, err := ParseDuration(text)
		checkOutcome(t, text, got, err, want)
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1d12.5h")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			return
		}
		if again, err := ParseDuration(d.String()); d < 0 || err != nil || again != d {
			t.Fatalf("%q is %v, which reads as %v, %v", text, d, again, err)
		}
	})
}

func TestParseTime(t *testing.T) {
	const nine = "2030-01-31T09:00:00Z"
	for text, want := range map[string]string{
		nine: nine, "2030-01-31t09:00:00z": nine, "2030-01-31 10:00:00.000+01:00": nine, "2030-01-31T10:00:00.000+0100": nine,
		"2030-01-31T09:00:00": "!no time zone", "2030-01-31": "!no time zone", "01/02/2030": "!not a time",
	} {
		got, err := ParseTime(text)
		checkOutcome(t, text, got.UTC().Format(time.RFC3339), err, want)
	}
}

func TestParseAssignees(t *testing.T) {
	for raw, want := range map[string]string{
		`"user:é"`: "[user:é]", `["group:b",["user:a",["group:b","user:a"]]]`: "[group:b user:a group:b user:a]", `[[]]`: "[]",
		`"alice"`: "!not an assignee", `["user:"]`: "!not an assignee", `"user: a"`: "!not an assignee",
		"[" + strings.Repeat(`"group:a",`, MaxSeats) + `"user:b"]`: "!limit of 100",
		`null`: "!not an assignee", `[{"user":"a"}]`: "!not an assignee",
	} {
		got, err := ParseAssignees([]byte(raw))
		checkOutcome(t, raw, got, err, want)
	}
}
