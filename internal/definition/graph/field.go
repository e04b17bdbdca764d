package graph

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// field is a value being compiled, and where it sits. Its readers report what
// is wrong and return a zero value; an absent field reads as zero in silence.
type field struct {
	*compiler
	owner *draft
	path  string
	value *value // nil when absent
}

func (f field) given() bool { return f.value != nil }

func (f field) problem(format string, args ...any) { f.problemAt(f.value.at, format, args...) }

func (f field) problemAt(at position, format string, args ...any) {
	node, message := "", fmt.Sprintf(format, args...)
	if f.owner.node != nil {
		node = f.owner.node.Name
	}
	if f.path != "" {
		message = f.path + ": " + message
	}
	f.add(at, node, "%s", message)
}

func (f field) with(v *value) field {
	f.value = v
	return f
}

func (f field) child(key string, v *value) field {
	if f.path != "" {
		key = f.path + "." + key
	}
	f.path, f.value = key, v
	return f
}

// is reports whether the field is given and of this kind.
func (f field) is(k kind, want string) bool {
	if f.given() && f.value.kind != k {
		f.problem("want %s, got %s", want, f.value.kind)
	}
	return f.given() && f.value.kind == k
}

// text reads any scalar as written, so that a node may be called 1 or true.
func (f field) text() (string, bool) {
	if f.given() && (f.value.kind == kindNumber || f.value.kind == kindBool) || f.is(kindString, "text") {
		return f.value.text, true
	}
	return "", false
}

func (f field) boolean() bool { return f.is(kindBool, "true or false") && f.value.text == "true" }

// count reads a whole number of at least 1.
func (f field) count(fallback int) int {
	if !f.is(kindNumber, "a whole number") {
		return fallback
	}
	n, err := strconv.ParseFloat(f.value.text, 64) // 3.0 is whole too
	if err != nil || n < 1 || n > math.MaxInt32 || n != math.Trunc(n) {
		f.problem("want a whole number from 1 to %d, got %s", math.MaxInt32, f.value.text)
		return fallback
	}
	return int(n)
}

func (f field) duration(fallback time.Duration) time.Duration {
	text, ok := f.text()
	if !ok {
		return fallback
	}
	d, err := ParseDuration(text)
	if err != nil {
		f.problem("%v", err)
		return fallback
	}
	return d
}

// choice reads one of options, in any letter case. After reporting a
// misspelling it returns the option that was probably meant.
func (f field) choice(options ...string) string {
	text, ok := f.text()
	if !ok {
		return ""
	}
	if lower := strings.ToLower(text); slices.Contains(options, lower) {
		return lower
	}
	meant := f.nearest(text, options)
	f.problem("unknown value %q%s", text, hint(meant, options))
	return meant
}

func (f field) list(want string) ([]field, bool) {
	if !f.is(kindList, want) {
		return nil, false
	}
	items := make([]field, len(f.value.items))
	for i, item := range f.value.items {
		items[i] = f.with(item)
	}
	return items, true
}

// fields is an object whose keys have been checked.
type fields struct {
	parent field
	at     position // where a missing field is reported
	values map[string]*value
}

// object reads an object with the given keys. A misspelt key is reported, and
// then stands for the one meant, so that this is not reported as missing.
func (f field) object(keys ...string) (fields, bool) {
	object := fields{parent: f, values: map[string]*value{}}
	if !f.is(kindObject, "an object with "+strings.Join(keys, ", ")) {
		return object, false
	}
	object.at = f.value.at
	var unknown []member
	for _, m := range f.value.members {
		if slices.Contains(keys, m.key) {
			object.values[m.key] = m.value
		} else {
			unknown = append(unknown, m)
		}
	}
	for _, m := range unknown {
		meant := f.nearest(m.key, keys)
		f.problemAt(m.at, "unknown field %q%s", m.key, hint(meant, keys))
		if meant != "" && object.values[meant] == nil {
			object.values[meant] = m.value
		} else {
			f.with(m.value).skip()
		}
	}
	return object, true
}

func (o fields) get(key string) field { return o.parent.child(key, o.values[key]) }

// need is get for a required field.
func (o fields) need(key string) field {
	if o.values[key] == nil {
		o.missing(strconv.Quote(key))
	}
	return o.get(key)
}

func (o fields) missing(what string) { o.parent.problemAt(o.at, "missing field %s", what) }

// refuse reports those of the keys that are given.
func (o fields) refuse(reason string, keys ...string) {
	for _, key := range keys {
		if f := o.get(key); f.given() {
			f.problem("%s", reason)
			f.skip()
		}
	}
}

// skip gives up on a field, but notes the nodes that it mentions, so that they
// are not also reported as unreachable.
func (f field) skip() {
	f.value.eachString(func(v *value) {
		if n := f.graph.byName[v.text]; n != nil {
			f.owner.mentions = append(f.owner.mentions, n)
			f.partial = true
		}
	})
}
