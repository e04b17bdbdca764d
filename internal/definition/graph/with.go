package graph

import (
	"encoding/json"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

// inputOf reads the `with` of a call, and notes the keys that it writes.
func (f field) inputOf(call *CallSpec, visible outcome) *expr.Template {
	switch {
	case call.Action == "http": // which refuses unknown keys by itself
		return f.templateBy(expr.CompileRequest, visible)
	case call.Action != "echo" && f.given():
		call.Keys = string(f.value.keys())
	}
	return f.template(visible)
}

// keys is for CallSpec.Keys. Items of a list that have the same keys count once.
func (v *value) keys() json.RawMessage {
	if len(v.members) > 0 {
		members := make(map[string]json.RawMessage, len(v.members))
		for _, m := range v.members {
			members[m.key] = m.value.keys()
		}
		return jsonx.Object(members)
	}
	var items []json.RawMessage
	seen := map[string]bool{}
	for _, item := range v.items {
		if keys := item.keys(); keys != nil && !seen[string(keys)] {
			items, seen[string(keys)] = append(items, keys), true
		}
	}
	if items == nil {
		return nil
	}
	return jsonx.Array(items)
}
