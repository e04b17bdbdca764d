package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"

	fastjson "github.com/segmentio/encoding/json"
)

// Encode turns a user's Go value into clean JSON, by the rules of encoding/json
// but without HTML escaping.
func Encode(v any) (json.RawMessage, error) {
	if raw, ok := v.(json.RawMessage); ok && len(raw) > 0 {
		return Clean(raw)
	}
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.output.Reset()
	if err := e.Encode(v); err != nil {
		return nil, err
	}
	return Clean(e.output.Bytes())
}

// Decode fills a user's Go value by the rules of encoding/json. A number that
// lands in an interface is a json.Number, so it loses no digits.
func Decode(raw json.RawMessage, into any) error {
	d := decoders.Get().(*decoder)
	d.input.Reset(raw)
	before := d.InputOffset()
	err := d.Decode(into)
	if err == nil && d.InputOffset()-before == int64(len(raw)) { // nothing is left for the next user
		decoders.Put(d)
	}
	return err
}

// A new json.Decoder takes about 1 KiB, which is more than most values.
type (
	encoder struct {
		*json.Encoder
		output bytes.Buffer
	}
	decoder struct {
		*json.Decoder
		input bytes.Reader
	}
)

var (
	encoders = sync.Pool{New: func() any {
		e := &encoder{}
		e.Encoder = json.NewEncoder(&e.output)
		e.SetEscapeHTML(false)
		return e
	}}
	decoders = sync.Pool{New: func() any {
		d := &decoder{}
		d.Decoder = json.NewDecoder(&d.input)
		d.UseNumber()
		return d
	}}
)

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal encodes one of Stride's own structs, with map keys sorted. It copies
// RawMessage fields unchecked: each must be nil or clean JSON.
func Marshal(v any) ([]byte, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	data, err := Append((*buffer)[:0], v)
	if err != nil {
		return nil, err
	}
	*buffer = data
	return bytes.Clone(data), nil
}

// Append appends what Marshal returns.
func Append(out []byte, v any) ([]byte, error) {
	return fastjson.Append(out, v, fastjson.SortMapKeys|fastjson.TrustRawMessage)
}

// Unmarshal decodes what Marshal wrote. RawMessage fields share memory with data.
func Unmarshal(data []byte, into any) error {
	const flags = fastjson.DontCopyRawMessage | fastjson.DontMatchCaseInsensitiveStructFields | fastjson.UseNumber
	rest, err := fastjson.Parse(data, into, flags)
	if err == nil && len(rest) > 0 {
		return errors.New("invalid JSON: data after the value")
	}
	return err
}
