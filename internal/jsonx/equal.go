package jsonx

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"
)

// Sorted returns one spelling of a value, for digests: keys sorted at every
// level and strings escaped in one way. Numbers keep their text.
func Sorted(raw json.RawMessage) json.RawMessage {
	sorted, _ := jsontext.AppendFormat(nil, raw, jsontext.ReorderRawObjects(true)) // Invalid JSON comes back as it is.
	return sorted
}

// Equal reports whether two values mean the same. It ignores key order and
// string escaping, and compares numbers exactly: 5000 equals 5000.00.
func Equal(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if Kind(a) != Kind(b) || len(a) == 0 || len(b) == 0 {
		return false
	}
	left := jsontext.NewDecoder(bytes.NewBuffer(Sorted(a)))
	right := jsontext.NewDecoder(bytes.NewBuffer(Sorted(b)))
	for {
		x, errX := left.ReadToken()
		y, errY := right.ReadToken()
		if errX != nil || errY != nil {
			return errX == io.EOF && errY == io.EOF //nolint:errorlint // ReadToken returns io.EOF bare.
		}
		if !equalTokens(x, y) {
			return false
		}
	}
}

func equalTokens(x, y jsontext.Token) bool {
	if x.Kind() != y.Kind() {
		return false
	}
	a, b := x.String(), y.String()
	return a == b || x.Kind() == '0' && equalNumbers(a, b)
}

func equalNumbers(a, b string) bool {
	x, _, errX := apd.NewFromString(a)
	y, _, errY := apd.NewFromString(b)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
