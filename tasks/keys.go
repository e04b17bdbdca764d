package tasks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"strings"
	"sync"

	"github.com/stride/stride/internal/jsonx"
)

// checkedKeys holds what checkKeys has found, for each type and `with`.
var checkedKeys sync.Map // keysOf -> error or nil

type keysOf struct {
	in   reflect.Type
	keys string
}

// checkKeys refuses a key that the definition writes and In lacks, which decoding
// would drop. The keys come apart from the input, in which an object that was
// passed whole may have more members.
func checkKeys[In any](keys json.RawMessage) error {
	if len(keys) == 0 {
		return nil
	}
	of := keysOf{reflect.TypeFor[In](), string(keys)}
	found, checked := checkedKeys.Load(of)
	if !checked {
		found = firstUnknownKey[In](keys)
		checkedKeys.Store(of, found)
	}
	err, _ := found.(error)
	return err
}

func firstUnknownKey[In any](keys json.RawMessage) error {
	for path, alone := range eachKey(keys) {
		if isUnknown[In](alone) {
			return fmt.Errorf("the definition writes %q, which is no field of %s", path, reflect.TypeFor[In]())
		}
	}
	return nil
}

// eachKey yields each key's path, and a value that holds only that key. A key
// comes before those within it.
func eachKey(keys json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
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
			if !yield(name, jsonx.Object(map[string]json.RawMessage{name: nil})) {
				return
			}
			for path, alone := range eachKey(within) {
				if !yield(name+"."+path, jsonx.Object(map[string]json.RawMessage{name: alone})) {
					return
				}
			}
		}
	}
}

// isUnknown lets encoding/json match the key, by its own rules for tags, letter
// case and embedding. A type's own decoder may refuse so partial a value in any way.
func isUnknown[In any](alone json.RawMessage) (unknown bool) {
	defer func() { _ = recover() }()
	decoder := json.NewDecoder(bytes.NewReader(alone))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(new(In))
	return err != nil && strings.HasPrefix(err.Error(), "json: unknown field ")
}
