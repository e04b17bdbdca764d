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
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return Clean(buffer.Bytes())
}

// Decode fills a user's Go value by the rules of encoding/json. A number that
// lands in an interface is a json.Number, so it loses no digits.
func Decode(raw json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(into)
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal encodes one of Stride's own structs, with map keys sorted. It copies
// RawMessage fields unchecked: each must be nil or clean JSON.
func Marshal(v any) ([]byte, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	data, err := fastjson.Append((*buffer)[:0], v, fastjson.SortMapKeys|fastjson.TrustRawMessage)
	if err != nil {
		return nil, err
	}
	*buffer = data
	return bytes.Clone(data), nil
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
