package wire_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step/wire"
)

// A start's payload is refused as bad input, or else means the same when it is
// written out and read again.
func FuzzParseStart(f *testing.F) {
	for _, seed := range []string{
		`{"workflow": "purchase", "id": "po/17", "input": {"amount": 7200.00, "lines": [{}, null]}, "paused": true}`,
		"\ufeff{\"workflow\": \"\\ud83d\\ude00\"}\r\n", `{"id": 1}`, `{"id": "a", "id": "b"}`, `[]`, `{"input": null}`, "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		start, err := wire.ParseStart(payload)
		if err != nil {
			if !errors.Is(err, flow.ErrInvalid) && !errors.Is(err, flow.ErrTooLarge) {
				t.Fatalf("a scheduler would try again after: %v", err)
			}
			return
		}
		written, err := jsonx.Marshal(start)
		if err != nil || !json.Valid(written) {
			t.Fatalf("%+v is written as %q: %v", start, written, err)
		}
		if again, err := wire.ParseStart(written); err != nil || !reflect.DeepEqual(again, start) {
			t.Fatalf("%+v came back as %+v: %v", start, again, err)
		}
	})
}
