package expr

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"github.com/cockroachdb/apd/v3"

	"github.com/stride/stride/internal/jsonx"
)

// Value is a JSON value that is parsed one level at a time, as it is read, and
// keeps what it has parsed. Goroutines must not share one.
type Value struct {
	// raw is the value as it was sent, and nil for a computed value.
	raw json.RawMessage
	// data is nil until raw is parsed. Then it is a *list, *object, optional or
	// *apd.Decimal, or CEL's Null, Bool, Int, String, Timestamp or Duration. A
	// whole number that fits in 64 bits is always an Int.
	data any
}

type (
	list struct {
		items  []*Value
		weight int
	}
	object struct {
		members []member // Sorted by key.
		weight  int
	}
	member struct {
		key   string
		value *Value
	}
	// optional is the result of a.?b and the like. Its value is nil when absent.
	optional struct{ value *Value }
)

// These are shared, which is safe because they have nothing left to parse.
var (
	null       = &Value{json.RawMessage("null"), types.NullValue}
	trueValue  = &Value{json.RawMessage("true"), types.True}
	falseValue = &Value{json.RawMessage("false"), types.False}
	none       = &Value{data: optional{}}
)

// NewValue wraps clean JSON, which must not change afterwards. Empty means null.
func NewValue(raw json.RawMessage) *Value {
	if len(raw) == 0 {
		raw = null.raw
	}
	return &Value{raw: raw}
}

// JSON returns what NewValue was given.
func (v *Value) JSON() json.RawMessage { return v.raw }

func boolean(b bool) *Value {
	if b {
		return trueValue
	}
	return falseValue
}

func integer(n int64) *Value { return &Value{data: types.Int(n)} }
func text(s string) *Value   { return &Value{data: types.String(s)} }
func some(v *Value) *Value   { return &Value{data: optional{v}} }

// itemWeight is added for each item or member, so that many small ones weigh
// something too.
const itemWeight = 8

func (e *evaluation) newList(items []*Value) (*Value, error) {
	weight := 0
	for _, item := range items {
		weight += itemWeight + item.weight()
	}
	if weight > maxWeight {
		return nil, errTooLarge
	}
	return &Value{data: &list{items, weight}}, e.spend(len(items))
}

func newObject(members []member) (*Value, error) {
	sortMembers(members)
	weight := 0
	for i := range members {
		if i > 0 && members[i].key == members[i-1].key {
			return nil, errDuplicateKey
		}
		weight += itemWeight + len(members[i].key) + members[i].value.weight()
	}
	if weight > maxWeight {
		return nil, errTooLarge
	}
	return &Value{data: &object{members, weight}}, nil
}

func sortMembers(members []member) {
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
}

// find returns nil if there is no such member.
func (o *object) find(key string) *Value {
	i, found := slices.BinarySearchFunc(o.members, key, func(m member, key string) int {
		return strings.Compare(m.key, key)
	})
	if !found {
		return nil
	}
	return o.members[i].value
}

// weight estimates the size as JSON in constant time. Shared parts count each
// time they appear, so no walk over a value can take longer than its weight says.
func (v *Value) weight() int {
	if v.raw != nil {
		return len(v.raw)
	}
	switch data := v.data.(type) {
	case types.String:
		return len(data)
	case *list:
		return data.weight
	case *object:
		return data.weight
	case *apd.Decimal:
		return width(data)
	case optional:
		if data.value != nil {
			return data.value.weight()
		}
	}
	return 1
}

func (v *Value) decoded() any {
	if v.data == nil {
		data, err := decode(v.raw)
		if err != nil {
			return err // No operation takes it, and kind says why.
		}
		v.data = data
	}
	return v.data
}

func decode(raw json.RawMessage) (any, error) {
	switch raw[0] {
	case '{':
		return decodeObject(raw), nil
	case '[':
		return decodeList(raw)
	case '"':
		return types.String(jsonx.Text(raw)), nil
	case 't', 'f':
		return types.Bool(raw[0] == 't'), nil
	case 'n':
		return types.NullValue, nil
	default:
		return parseNumber(raw)
	}
}

func decodeObject(raw json.RawMessage) *object {
	members := make([]member, 0, 4)
	for key, value := range jsonx.EachMember(raw) {
		members = append(members, member{key, NewValue(value)})
	}
	sortMembers(members)
	return &object{members: members}
}

func decodeList(raw json.RawMessage) (*list, error) {
	raws, err := jsonx.Items(raw)
	if err != nil {
		return nil, err
	}
	items, values := make([]*Value, len(raws)), make([]Value, len(raws))
	for i, raw := range raws {
		values[i].raw = raw
		items[i] = &values[i]
	}
	return &list{items: items}, nil
}

// kind names the type for messages.
func (v *Value) kind() string {
	switch v.decoded().(type) {
	case *object:
		return "object"
	case *list:
		return "list"
	case types.String:
		return "string"
	case types.Int, *apd.Decimal:
		return "number"
	case types.Bool:
		return "boolean"
	case types.Null:
		return "null"
	case types.Timestamp:
		return "timestamp"
	case types.Duration:
		return "duration"
	case optional:
		return "optional"
	default:
		return "invalid JSON"
	}
}

// as returns the data of a value that must be of one type.
func as[T any](v *Value) (T, error) {
	data, ok := v.decoded().(T)
	if !ok {
		return data, errOperands
	}
	return data, nil
}

func asBoolean(v *Value) (bool, error) {
	b, ok := v.decoded().(types.Bool)
	if !ok {
		return false, fmt.Errorf("expected true or false, got %s", v.kind())
	}
	return bool(b), nil
}
