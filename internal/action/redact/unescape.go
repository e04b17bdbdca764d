package redact

import (
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/stride/stride/internal/jsonx"
)

const (
	escapeStarts  = `%\&`
	longestEscape = len(`\ud83d\ude00`)
)

var escape = regexp.MustCompile(`^(?:%[[:xdigit:]]{2}|(?:\\u[dD][89abAB][[:xdigit:]]{2})?\\u[[:xdigit:]]{4}|\\["\\/bfnrt]|&#?\w{1,8};)`)

// unescape undoes one layer of the escapes of URLs, JSON and HTML. If plain
// differs from text, origin has the place in text of each of its bytes, and of its end.
func unescape(text string) (plain string, origin []int32) {
	if !strings.ContainsAny(text, escapeStarts) {
		return text, nil
	}
	out, origin := make([]byte, 0, len(text)), make([]int32, 0, len(text)+1)
	for i := 0; i < len(text); {
		meaning, width := firstOf(text[i:])
		out = append(out, meaning...)
		for range len(meaning) {
			origin = append(origin, int32(i))
		}
		i += width
	}
	return string(out), append(origin, int32(len(text)))
}

// firstOf reads the escape that text begins with, or else its first byte.
func firstOf(text string) (meaning string, width int) {
	match := ""
	if strings.IndexByte(escapeStarts, text[0]) >= 0 {
		match = escape.FindString(text[:min(len(text), longestEscape)])
	}
	switch {
	case match == "":
		return text[:1], 1
	case match[0] == '%':
		meaning, _ = url.PathUnescape(match) // the pattern has checked it
	case match[0] == '&':
		meaning = html.UnescapeString(match)
	default:
		meaning = jsonx.Text([]byte(`"` + match + `"`))
	}
	return meaning, len(match)
}
