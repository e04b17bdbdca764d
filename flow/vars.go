package flow

import (
	"bytes"
	"encoding/json"

	"github.com/stride/stride/internal/jsonx"
)

// Vars holds variables as JSON, so that numbers stay as they were written.
type Vars map[string]json.RawMessage

// UnmarshalJSON reads an object as any map would. It makes the map itself, since
// Stride's decoder would take 7 KB for the smallest.
func (v *Vars) UnmarshalJSON(data []byte) error {
	if *v == nil {
		*v = Vars{}
	}
	return jsonx.Unmarshal(bytes.Clone(data), (*map[string]json.RawMessage)(v))
}
