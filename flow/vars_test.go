package flow_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stride/stride/flow"
)

func TestVarsDecodeAsAPlainMapDoes(t *testing.T) {
	for _, text := range []string{`null`, `{}`, ` { "a" : [1, 2.50], "\u00e9":null } `, `{"a":1,"a":2}`, `[]`, `"x"`} {
		var got flow.Vars
		var want map[string]json.RawMessage
		data := []byte(text)
		err, wantErr := json.Unmarshal(data, &got), json.Unmarshal(data, &want)
		clear(data)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, flow.Vars(want)) {
			t.Errorf("%s: got %s, %v; want %s, %v", text, got, err, want, wantErr)
		}
	}
}
