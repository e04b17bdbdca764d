package jsonx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind names the type of a value for messages: "object", "list", "string",
// "number", "boolean" or "null". An empty RawMessage counts as null.
func Kind(raw json.RawMessage) string {
	switch jsontext.Value(raw).Kind() {
	case '{':
		return "object"
	case '[':
		return "list"
	case '"':
		return "string"
	case '0':
		return "number"
	case 't', 'f':
		return "boolean"
	default:
		return "null"
	}
}

// Members splits an object into its members, which share memory with raw.
func Members(raw json.RawMessage) (map[string]json.RawMessage, error) {
	if kind := Kind(raw); kind != "object" {
		return nil, fmt.Errorf("expected an object, got %s", kind)
	}
	members := map[string]json.RawMessage{}
	if err := Unmarshal(raw, &members); err != nil {
		return nil, err
	}
	return members, nil
}

// EachMember visits the members of an object in order. It builds no map and
// checks nothing, so it is the quick way through JSON that is known to be valid.
func EachMember(raw json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		for key, value := range rawMembers(raw) {
			if !yield(Text(key), value) {
				return
			}
		}
	}
}

// rawMembers leaves the keys quoted.
func rawMembers(raw []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for at := bytes.IndexByte(raw, '{') + 1; at < len(raw); {
			colon := nextSeparator(raw, at)
			if colon == len(raw) || raw[colon] != ':' {
				return
			}
			end := nextSeparator(raw, colon+1)
			if !yield(bytes.TrimSpace(raw[at:colon]), bytes.TrimSpace(raw[colon+1:end])) {
				return
			}
			at = end + 1
		}
	}
}

// Member returns one member of an object, or nil. Like EachMember, it checks nothing.
func Member(object json.RawMessage, name string) json.RawMessage {
	for key, value := range rawMembers(object) {
		var short [64]byte
		if string(unquoted(short[:0], key)) == name {
			return value
		}
	}
	return nil
}

// nextSeparator returns the index of the byte that ends the key or value at start.
func nextSeparator(raw []byte, start int) int {
	for i, depth := start, 0; i < len(raw); i++ {
		switch raw[i] {
		case '"':
			i = closingQuote(raw, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
	return len(raw)
}

// Items splits an array into its items, which share memory with raw.
func Items(raw json.RawMessage) ([]json.RawMessage, error) {
	if kind := Kind(raw); kind != "list" {
		return nil, fmt.Errorf("expected a list, got %s", kind)
	}
	items := []json.RawMessage{}
	if err := Unmarshal(raw, &items); err != nil {
		return nil, err
	}
	return items, nil
}

// Object joins members into an object with sorted keys. An empty member is null.
func Object(members map[string]json.RawMessage) json.RawMessage {
	keys, size := make([]string, 0, len(members)), len("{}")
	for key, value := range members {
		keys = append(keys, key)
		size += len(key) + len(value) + len(`"":,`)
	}
	slices.Sort(keys)
	out := append(make([]byte, 0, size), '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(AppendString(out, key), ':')
		out = appendValue(out, members[key])
	}
	return append(out, '}')
}

// Array joins items into an array. An empty item is null.
func Array(items []json.RawMessage) json.RawMessage {
	size := len("[]")
	for _, item := range items {
		size += len(item) + len(",")
	}
	out := append(make([]byte, 0, size), '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendValue(out, item)
	}
	return append(out, ']')
}

func appendValue(out []byte, raw json.RawMessage) []byte {
	if len(raw) == 0 {
		return append(out, "null"...)
	}
	return append(out, raw...)
}

// String quotes s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func String(s string) json.RawMessage {
	return AppendString(make([]byte, 0, len(s)+len(`""`)), s)
}

// AppendString appends what String returns.
func AppendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // The error only reports a replacement.
	return out
}

// Text returns the content of a JSON string, or the JSON of any other value.
func Text(raw json.RawMessage) string {
	if len(raw) == 0 || raw[0] != '"' {
		return string(raw)
	}
	var short [64]byte
	return string(unquoted(short[:0], raw))
}

func unquoted(buffer, quoted []byte) []byte {
	text, _ := jsontext.AppendUnquote(buffer, quoted) // Clean JSON always unquotes.
	return text
}
