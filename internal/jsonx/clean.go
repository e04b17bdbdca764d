// Package jsonx handles users' JSON, which Stride carries everywhere as a compact
// json.RawMessage so that numbers and key order come back as they were sent.
//
// JSON from outside enters through [Clean] or [Encode]. The other functions
// expect what those two return, and their results may share memory with their
// arguments: treat every RawMessage as read-only.
package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one JSON value. Exact arithmetic on a longer or larger number would
// take time and memory out of all proportion to its text.
const (
	MaxValueBytes  = 4 << 20
	MaxDepth       = 200
	MaxNumberChars = 100
	maxExponent    = 400
)

var (
	errTooDeep    = fmt.Errorf("nested more than %d levels deep", MaxDepth)
	errLongNumber = fmt.Errorf("number is longer than %d characters", MaxNumberChars)
	errExponent   = fmt.Errorf("number has an exponent beyond ±%d", maxExponent)

	byteOrderMark = []byte("\uFEFF")
	keepStrings   = jsontext.PreserveRawStrings(true)
)

// Clean validates one JSON value and returns a compact copy of it. It drops a
// byte order mark, and refuses duplicate keys, invalid UTF-8, trailing data and
// whatever [CheckLimits] refuses. The caller bounds the size.
func Clean(data []byte) (json.RawMessage, error) {
	data = bytes.TrimPrefix(data, byteOrderMark)
	if offset, err := firstPastLimit(data); err != nil {
		return nil, locate(data, offset, err)
	}
	compact, err := jsontext.AppendFormat(nil, data, keepStrings)
	if err != nil {
		return nil, syntaxError(data, err)
	}
	return compact, nil
}

// CheckLimits refuses JSON that nests too deeply, or holds too long or too large a number.
func CheckLimits(raw json.RawMessage) error {
	_, err := firstPastLimit(raw)
	return err
}

// firstPastLimit is safe on invalid JSON, so it can run before the parser.
func firstPastLimit(data []byte) (offset int, err error) {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			i = closingQuote(data, i)
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return i, errTooDeep
			}
		case c == '}' || c == ']':
			depth--
		case c == '-' || isDigit(c):
			length, err := checkNumber(data[i:])
			if err != nil {
				return i, err
			}
			i += length - 1
		}
	}
	return 0, nil
}

func closingQuote(data []byte, opening int) int {
	i := opening + 1
	for ; i < len(data) && data[i] != '"'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}

// checkNumber measures the number that data starts with.
func checkNumber(data []byte) (length int, err error) {
	exponentAt := 0
	for ; length < len(data); length++ {
		if c := data[length]; c == 'e' || c == 'E' {
			exponentAt = length + 1
		} else if !isDigit(c) && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	if length > MaxNumberChars {
		return 0, errLongNumber
	}
	if exponentAt > 0 {
		// Atoi saturates on overflow, and a malformed exponent is the parser's to report.
		if e, _ := strconv.Atoi(string(data[exponentAt:length])); e > maxExponent || e < -maxExponent {
			return 0, errExponent
		}
	}
	return length, nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// locate names the place of a fault at offset, unless a syntax error comes first.
func locate(data []byte, offset int, cause error) error {
	upToFault := slices.Concat(data[:offset], []byte("0"))
	decoder := jsontext.NewDecoder(bytes.NewReader(upToFault))
	for decoder.InputOffset() <= int64(offset) {
		if _, err := decoder.ReadToken(); err != nil {
			return syntaxError(data, err)
		}
	}
	return invalidAt(data, offset, decoder.StackPointer(), cause)
}

func syntaxError(data []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return fmt.Errorf("invalid JSON: %w", err)
	}
	cause := syntax.Err
	switch {
	case errors.Is(cause, jsontext.ErrDuplicateName):
		cause = errors.New("duplicate key")
	case errors.Is(cause, io.ErrUnexpectedEOF):
		cause = errors.New("unexpected end of input")
	}
	offset := min(int(syntax.ByteOffset), len(data))
	if before := bytes.TrimSpace(data[:offset]); bytes.HasSuffix(before, []byte(",")) && bytes.IndexAny(data[offset:], "]}") == 0 {
		offset, cause = bytes.LastIndexByte(data[:offset], ','), errors.New("trailing comma: JSON allows none after the last item")
	}
	for _, slip := range slips {
		if slip.start.Match(data[offset:]) {
			cause = slip.cause
		}
	}
	return invalidAt(data, offset, syntax.JSONPointer, cause)
}

// slips are common mistakes, known by the text at which the parser stops.
var slips = []struct {
	start *regexp.Regexp
	cause error
}{
	{regexp.MustCompile(`^(//|/\*|#)`), errors.New("comment: JSON allows none")},
	{regexp.MustCompile(`^'`), errors.New(`single quote: JSON puts text in double quotes (")`)},
	{regexp.MustCompile(`^[“”„‘’]`), errors.New(`curly quote: JSON puts text in straight double quotes (")`)},
	{regexp.MustCompile(`^\x{A0}`), errors.New("no-break space: replace it with a plain space")},
}

func invalidAt(data []byte, offset int, pointer jsontext.Pointer, cause error) error {
	before := data[:offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	if pointer == "" {
		return fmt.Errorf("invalid JSON at line %d, column %d: %w", line, column, cause)
	}
	return fmt.Errorf("invalid JSON at line %d, column %d, in %.120q: %w", line, column, pointer, cause)
}
