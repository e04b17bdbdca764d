package expr

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/stride/stride/internal/jsonx"
)

// encode returns a value as clean JSON.
func encode(v ref.Val) (json.RawMessage, error) {
	w := writer{out: make([]byte, 0, 32), limit: jsonx.MaxValueBytes, asSent: true}
	if w.value(v); len(w.out) > w.limit {
		return nil, errTooLarge
	}
	if err := jsonx.CheckLimits(w.out); err != nil {
		return nil, fmt.Errorf("the result is past a limit: %w", err)
	}
	return w.out, nil
}

// sent returns the bytes of an object, list or decimal that was not computed.
func sent(v ref.Val) json.RawMessage {
	switch v := v.(type) {
	case *object:
		return v.raw
	case *list:
		return v.raw
	case *decimal:
		return v.raw
	default:
		return nil
	}
}

// writer writes JSON, and gives up once it is past its limit.
type writer struct {
	out    []byte
	limit  int
	asSent bool // Otherwise equal values give equal bytes.
}

func (w *writer) value(v ref.Val) {
	if raw := sent(v); raw != nil && w.asSent {
		w.out = append(w.out, raw...)
		return
	}
	switch v := v.(type) {
	case traits.Lister:
		w.each("[]", length(v), func(i int) { w.value(v.Get(types.Int(i))) })
	case *object:
		w.each("{}", len(v.members), func(i int) {
			w.out = append(jsonx.AppendString(w.out, v.members[i].name), ':')
			w.value(v.members[i].value.cel())
		})
	case *types.Optional:
		if v.HasValue() {
			w.value(v.GetValue())
		} else {
			w.value(types.NullValue)
		}
	case types.Int:
		w.out = strconv.AppendInt(w.out, int64(v), 10)
	case *decimal:
		w.out = v.Append(w.out, 'f')
	case types.Bool, types.Null:
		w.out = append(w.out, textOf(v)...)
	case types.Bytes:
		w.out = jsonx.AppendString(w.out, base64.StdEncoding.EncodeToString(v))
	case types.Timestamp:
		if !w.asSent {
			v.Time = v.UTC()
		}
		w.out = jsonx.AppendString(w.out, textOf(v))
	default:
		w.out = jsonx.AppendString(w.out, textOf(v))
	}
}

func (w *writer) each(brackets string, n int, write func(i int)) {
	w.out = append(w.out, brackets[0])
	for i := 0; i < n && len(w.out) <= w.limit; i++ {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		write(i)
	}
	w.out = append(w.out, brackets[1])
}
