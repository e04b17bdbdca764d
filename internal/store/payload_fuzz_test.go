package store

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

// Whatever is read as a node's payload, or as the report on one, can be written
// as JSON that reads the same.
func FuzzPayload(f *testing.F) {
	for _, seed := range []string{
		`{"workflow":"w","run":"r","node":"pay","dispatch":3,"superstep":1,"alone":true,"call":{"action":"http","with":{"a":[1.50]},"key":"k","attempt":1,"timeout":30000000000,"attempts":5}}`,
		`{"run":"r~4","node":"ship","branch":2,"dispatch":9,"child":{"workflow":"shipment","input":{}}}`,
		`{"dispatch":3,"failure":{"kind":"http","message":"\u00e9","status":503,"body":"busy"},"delay":1000}`,
		`{"dispatch":3,"result":null}`, `null`, "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		wantStable[Payload](t, data)
		wantStable[step.Report](t, data)
	})
}

func wantStable[T any](t *testing.T, data []byte) {
	var first, second T
	if jsonx.Unmarshal(data, &first) != nil {
		return
	}
	written, err := jsonx.Marshal(&first)
	if err != nil || !json.Valid(written) {
		t.Fatalf("%+v is written as %q: %v", first, written, err)
	}
	if err := jsonx.Unmarshal(written, &second); err != nil {
		t.Fatalf("%q: %v", written, err)
	}
	if again, err := jsonx.Marshal(&second); err != nil || !bytes.Equal(again, written) {
		t.Fatalf("%q came back as %q: %v", written, again, err)
	}
}
