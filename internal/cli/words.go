package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// valueWidth keeps one large value from burying a history. --json has it whole.
const valueWidth = 120

func brief(value []byte) string {
	text := fmt.Sprintf("%.*s", valueWidth, value)
	if len(text) < len(value) {
		text += "…"
	}
	return text
}

// labelled gives nothing for an empty value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

// counted gives nothing for zero.
func counted(label string, n int) string {
	if n == 0 {
		return ""
	}
	return label + " " + strconv.Itoa(n)
}

// phrase joins the words that are not empty.
func phrase(words ...string) string { return joinFilled(words, " ") }

func joinFilled(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func localTime(at time.Time) string { return at.Local().Format("2006-01-02 15:04:05 MST") }

func optionalTime(at *time.Time) string {
	if at == nil {
		return ""
	}
	return localTime(*at)
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:][\w./:~@,+-]*$`)

// shellWord quotes text for a command that the user may paste into a shell.
func shellWord(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
