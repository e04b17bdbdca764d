package graph

import (
	"encoding/json"

	"github.com/stride/stride/internal/jsonx"
)

// kind is the JSON type of a value, worded for messages.
type kind string

const (
	kindNull   kind = "nothing"
	kindBool   kind = "a boolean"
	kindNumber kind = "a number"
	kindString kind = "text"
	kindList   kind = "a list"
	kindObject kind = "an object"
)

// value is a JSON value with its place in the source. Aliases share values.
type value struct {
	at      position
	kind    kind
	text    string // a string's content, or the JSON of another scalar
	items   []*value
	members []member

	size   int // the length of its JSON, known without expanding aliases
	height int // the levels of lists and objects in it
}

type member struct {
	key   string
	at    position
	value *value
}

// get returns an object's member, or nil.
func (v *value) get(key string) *value {
	for _, m := range v.members {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// each visits v and every value in it.
func (v *value) each(visit func(*value)) {
	visit(v)
	for _, item := range v.items {
		item.each(visit)
	}
	for _, m := range v.members {
		m.value.each(visit)
	}
}

// eachString visits every string in v.
func (v *value) eachString(visit func(*value)) {
	v.each(func(part *value) {
		if part.kind == kindString {
			visit(part)
		}
	})
}

func (v *value) json() json.RawMessage { return v.appendJSON(make([]byte, 0, v.size)) }

func (v *value) appendJSON(out []byte) []byte {
	switch v.kind {
	case kindString:
		return jsonx.AppendString(out, v.text)
	case kindList:
		out = append(out, '[')
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case kindObject:
		out = append(out, '{')
		for i, m := range v.members {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.value.appendJSON(append(jsonx.AppendString(out, m.key), ':'))
		}
		return append(out, '}')
	default:
		return append(out, v.text...)
	}
}

// measure fills in size and height from those of the children.
func (v *value) measure() {
	switch v.kind {
	case kindString:
		v.size = len(jsonx.String(v.text))
	case kindList, kindObject:
		v.size, v.height = 1+max(1, len(v.items)+len(v.members)), 1
		for _, item := range v.items {
			v.size += item.size
			v.height = max(v.height, item.height+1)
		}
		for _, m := range v.members {
			v.size += len(jsonx.String(m.key)) + 1 + m.value.size
			v.height = max(v.height, m.value.height+1)
		}
	default:
		v.size = len(v.text)
	}
}

// name returns the member's key as a value.
func (m member) name() *value { return &value{at: m.at, kind: kindString, text: m.key} }
