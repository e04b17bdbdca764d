package graph

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

// oddSpace finds a space that YAML takes for text: at the start of a scalar, or
// after what was meant as a key.
var oddSpace = regexp.MustCompile(`^([^ :]+:)?([^\P{Zs} ])`)

// checkPasted names the cause in text that was copied from a page or a crontab,
// where the parser would report only an effect, or none.
func checkPasted(previous, t *token.Token) (position, error) {
	at := tokenPosition(t)
	isValue := previous.Type == token.MappingValueType && previous.Position.Line == at.line
	if isValue && previous.Prev != nil && previous.Prev.Value == "cron" && isBareCron(t) {
		return at, errors.New("put quotes around a cron that starts with * or @")
	}
	match := oddSpace.FindStringSubmatch(t.Value)
	if match == nil || !isPlain(t) || previous.Indicator == token.BlockScalarIndicator || isValue && match[1] != "" {
		return position{}, nil
	}
	at.column += utf8.RuneCountInString(match[1])
	return at, fmt.Errorf("a no-break or other special space (%U) stands here: replace it with a plain space, or quote the text", []rune(match[2])[0])
}

// isBareCron reports a value that starts with @, or with a * that is no alias.
func isBareCron(t *token.Token) bool {
	if t.Type == token.AliasType && t.Next != nil {
		return strings.IndexAny(t.Next.Value, "/*0123456789") == 0
	}
	return strings.HasPrefix(strings.TrimSpace(t.Origin), "@")
}
