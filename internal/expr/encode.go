package expr

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"cel.dev/cel-go/common/types"
	"github.com/cockroachdb/apd/v3"

	"github.com/stride/stride/internal/jsonx"
)

var errLongNumber = fmt.Errorf("the result has a number of more than %d characters (round it)", jsonx.MaxNumberChars)

// encode returns a value as clean JSON. Whatever was not computed keeps its bytes.
func encode(v *Value) (json.RawMessage, error) {
	if v.raw != nil {
		if len(v.raw) > jsonx.MaxValueBytes {
			return nil, errTooLarge
		}
		return slices.Clip(v.raw), nil
	}
	out, err := appendJSON(make([]byte, 0, min(v.weight(), jsonx.MaxValueBytes)+16), v)
	if err != nil {
		return nil, err
	}
	if len(out) > jsonx.MaxValueBytes {
		return nil, errTooLarge
	}
	if err := jsonx.CheckLimits(out); err != nil {
		return nil, fmt.Errorf("the result is %w", err)
	}
	return out, nil
}

func appendJSON(out []byte, v *Value) ([]byte, error) {
	if len(out) > jsonx.MaxValueBytes {
		return nil, errTooLarge
	}
	if v.raw != nil {
		return append(out, v.raw...), nil
	}
	switch data := v.data.(type) {
	case *list:
		return appendList(out, data)
	case *object:
		return appendObject(out, data)
	case optional:
		if data.value == nil {
			return appendJSON(out, null)
		}
		return appendJSON(out, data.value)
	case types.Int:
		return strconv.AppendInt(out, int64(data), 10), nil
	case *apd.Decimal:
		plain := data.Text('f')
		if len(plain) > jsonx.MaxNumberChars {
			return nil, errLongNumber
		}
		return append(out, plain...), nil
	default:
		s, err := scalarText(v)
		return jsonx.AppendString(out, s), err
	}
}

func appendList(out []byte, l *list) (_ []byte, err error) {
	out = append(out, '[')
	for i := range l.items {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendJSON(out, l.items[i]); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func appendObject(out []byte, o *object) (_ []byte, err error) {
	out = append(out, '{')
	for i := range o.members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(jsonx.AppendString(out, o.members[i].key), ':')
		if out, err = appendJSON(out, o.members[i].value); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// scalarText is string(v). Equal numbers give the same text.
func scalarText(v *Value) (string, error) {
	switch data := v.decoded().(type) {
	case types.String:
		return string(data), nil
	case types.Bool:
		return strconv.FormatBool(bool(data)), nil
	case types.Int:
		return strconv.FormatInt(int64(data), 10), nil
	case *apd.Decimal:
		return data.Text('f'), nil
	case types.Timestamp:
		return data.Format(time.RFC3339Nano), nil
	case types.Duration:
		seconds, _ := new(apd.Decimal).Reduce(apd.New(data.Nanoseconds(), -9))
		return seconds.Text('f') + "s", nil
	default:
		return "", errOperands
	}
}
