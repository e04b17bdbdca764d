package gotype

import (
	"bytes"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/stride/stride/internal/jsonx"
)

// UnknownKeys finds the keys that a definition writes and an input type lacks, which
// decoding would drop. The keys are those of graph.CallSpec.
func UnknownKeys(in reflect.Type, keys json.RawMessage) (unknown []Unknown) {
	for path, alone := range eachKey(keys) {
		within := func(u Unknown) bool { return len(u.Path) <= len(path) && slices.Equal(u.Path, path[:len(u.Path)]) }
		if !slices.ContainsFunc(unknown, within) && isUnknown(in, alone) {
			unknown = append(unknown, Unknown{path, namesAt(in, path[:len(path)-1])})
		}
	}
	return unknown
}

// namesAt lists the fields under a path of keys, which passes through lists and,
// as decoding does, ignores letter case.
func namesAt(t reflect.Type, path []string) []string {
	for seen := map[reflect.Type]bool{}; !seen[t] && (isList(t) || t.Kind() == reflect.Pointer); t = t.Elem() {
		seen[t] = true
	}
	if len(path) == 0 {
		return names(fieldsOf(t))
	}
	if t.Kind() == reflect.Map {
		return namesAt(t.Elem(), path[1:])
	}
	for _, f := range fieldsOf(t) {
		if strings.EqualFold(f.name, path[0]) {
			return namesAt(f.typ, path[1:])
		}
	}
	return nil
}

// eachKey yields each key's path, and a value that holds only that key. A key
// comes before those within it.
func eachKey(keys json.RawMessage) iter.Seq2[[]string, json.RawMessage] {
	return func(yield func([]string, json.RawMessage) bool) {
		items, _ := jsonx.Items(keys) // none unless it is a list
		for _, item := range items {
			for path, alone := range eachKey(item) {
				if !yield(path, jsonx.Array([]json.RawMessage{alone})) {
					return
				}
			}
		}
		if jsonx.Kind(keys) != "object" {
			return
		}
		for name, within := range jsonx.EachMember(keys) {
			if !yield([]string{name}, jsonx.Object(map[string]json.RawMessage{name: nil})) {
				return
			}
			for path, alone := range eachKey(within) {
				if !yield(append([]string{name}, path...), jsonx.Object(map[string]json.RawMessage{name: alone})) {
					return
				}
			}
		}
	}
}

// isUnknown lets encoding/json match the key, by its own rules for tags, letter
// case and embedding. A type's own decoder may refuse so partial a value in any way.
func isUnknown(in reflect.Type, alone json.RawMessage) (unknown bool) {
	defer func() { _ = recover() }()
	decoder := json.NewDecoder(bytes.NewReader(alone))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(reflect.New(in).Interface())
	return err != nil && strings.HasPrefix(err.Error(), "json: unknown field ")
}
