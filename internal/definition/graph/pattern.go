package graph

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// JSON Schema's patterns are ECMA-262's. Go's engine takes linear time whatever a
// requester sends, so it matches all that it can. Only the rest, such as lookaheads
// and back references, go to an engine that backtracks, and that under a time limit.

const (
	maxMatchTime      = time.Second // for all of one value
	maxBacktrackSlots = 4 << 20
	// maxBacktrackingBytes bounds compiling, which `format: regex` does with what a requester sends.
	maxBacktrackingBytes = 4 << 10
)

// matcher compiles the patterns of one schema, and limits those that backtrack.
type matcher struct {
	backtracks bool // some pattern does
	compiled   bool // any later pattern is a value with `format: regex`, and is never matched

	// The validator passes nothing along to a pattern, so values take turns with the time.
	mu   sync.Mutex
	left time.Duration
}

func (m *matcher) compile(pattern string) (jsonschema.Regexp, error) {
	if translated, ok := toGoSyntax(pattern); ok {
		if re, err := regexp.Compile(translated); err == nil {
			return linearPattern{re, pattern}, nil
		}
	}
	if len(pattern) > maxBacktrackingBytes {
		return nil, errors.New("it is not valid, or it needs backtracking and is longer than the limit of 4 KiB for that")
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode, regexp2.OptionMaxBacktrackingStackSize(maxBacktrackSlots))
	if err != nil {
		return nil, err
	}
	if !m.compiled {
		m.backtracks = true
	}
	return backtrackingPattern{re, m}, nil
}

// limit runs one check of a value. A match that is given up fails all of it, since
// under `not` or `if` a mere mismatch could let the value in.
func (m *matcher) limit(check func() error) (err error) {
	if !m.backtracks {
		return check()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		r := recover()
		if pattern, ok := r.(backtrackingPattern); ok {
			err = errors.New(oneLine(fmt.Sprintf("matching the pattern '%s' takes too long: shorten the text, or simplify the pattern", pattern)))
		} else if r != nil {
			panic(r)
		}
	}()
	m.left = maxMatchTime
	return check()
}

type linearPattern struct {
	*regexp.Regexp
	source string
}

func (p linearPattern) String() string { return p.source }

type backtrackingPattern struct {
	re      *regexp2.Regexp
	matcher *matcher
}

func (p backtrackingPattern) String() string { return p.re.String() }

// MatchString must be called within [matcher.limit].
func (p backtrackingPattern) MatchString(s string) bool {
	began := time.Now()
	p.re.MatchTimeout = p.matcher.left
	matches, err := p.re.MatchString(s)
	if p.matcher.left -= time.Since(began); err != nil || p.matcher.left <= 0 {
		panic(p)
	}
	return matches
}

// ECMA-262's classes in Go's syntax. Each begins and ends with a class, so that no hyphen beside it makes a range.
const (
	spaces    = `\s\v\x{2028}\x{2029}\x{feff}\p{Zs}`
	nonSpaces = `\d\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}\d`
	anyInLine = `[^\n\r\x{2028}\x{2029}]`
)

var (
	patternToken = regexp.MustCompile(`(?s)\\u\{[[:xdigit:]]+\}|\\u[[:xdigit:]]{4}|\\Q.*?(?:\\E|$)|\\.|\[\^?\]|.`)
	posixClass   = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
	// Go would read these as something else: a back reference, half of a character, and the classes of nothing and of all.
	needsBacktracking = regexp.MustCompile(`^(\\[1-9]|\\u[dD][89a-fA-F][[:xdigit:]]{2}|\[\^?\])$`)
	dotMatchesAll     = regexp.MustCompile(`\(\?[imU]*s`)
)

// toGoSyntax rewrites what Go would read otherwise than ECMA-262 does. Syntax that only Go has stays as it is.
func toGoSyntax(pattern string) (translated string, ok bool) {
	var out strings.Builder
	inClass, keepDots := false, dotMatchesAll.MatchString(pattern)
	for rest := pattern; rest != ""; {
		token := patternToken.FindString(rest)
		if inClass && rest[0] == '[' {
			token = cmp.Or(posixClass.FindString(rest), "[")
		}
		rest = rest[len(token):]
		switch {
		case needsBacktracking.MatchString(token):
			return "", false
		case token == "[" || token == "]":
			inClass = token == "["
		case token == "." && !inClass && !keepDots:
			token = anyInLine
		case token == `\s` || token == `\S`:
			if token = map[string]string{`\s`: spaces, `\S`: nonSpaces}[token]; !inClass {
				token = "[" + token + "]"
			}
		case strings.HasPrefix(token, `\u`):
			token = `\x{` + strings.Trim(token[len(`\u`):], "{}") + "}"
		}
		out.WriteString(token)
	}
	return out.String(), true
}
