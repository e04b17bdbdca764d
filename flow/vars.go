package flow

import (
	"bytes"
	"encoding/json"

	"github.com/stride/stride/internal/jsonx"
)

// UnmarshalJSON reads an object as any map would. It makes the map itself, since
// Stride's decoder would take 7 KB for the smallest.
func (v *Vars) UnmarshalJSON(data []byte) error {
	if *v == nil {
		*v = Vars{}
	}
	return jsonx.Unmarshal(bytes.Clone(data), (*map[string]json.RawMessage)(v))
}
