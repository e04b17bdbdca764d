package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/stride/stride/internal/jsonx"
)

// Value is a JSON value that is parsed one level at a time, as it is read, and
// keeps what it has parsed. Goroutines must not share one.
type Value struct {
	raw    json.RawMessage
	parsed ref.Val
}

// NewValue wraps clean JSON, which must not change afterwards. Empty means null.
func NewValue(raw json.RawMessage) *Value {
	if len(raw) == 0 {
		raw = json.RawMessage("null")
	}
	return &Value{raw: raw}
}

// JSON returns what NewValue was given.
func (v *Value) JSON() json.RawMessage { return v.raw }

// isSmallObject reports whether to search the text is quicker than to parse it.
func (v *Value) isSmallObject() bool { return v.parsed == nil && len(v.raw) <= 256 && v.raw[0] == '{' }

func (v *Value) cel() ref.Val {
	if v.parsed == nil {
		v.parsed = decode(v.raw)
	}
	return v.parsed
}

func decode(raw json.RawMessage) ref.Val {
	switch raw[0] {
	case '{':
		members := make([]member, 0, 4)
		for name, value := range jsonx.EachMember(raw) {
			members = append(members, member{name: name, value: Value{raw: value}})
		}
		return newObject(members, raw)
	case '[':
		raws, err := jsonx.Items(raw)
		if err != nil {
			return failf("a variable is not valid JSON")
		}
		items := make([]*Value, len(raws))
		for i, item := range raws {
			items[i] = NewValue(item)
		}
		return &list{types.NewList(adapter{}, items), items, raw}
	case '"':
		return types.String(jsonx.Text(raw))
	case 't', 'f':
		return types.Bool(raw[0] == 't')
	case 'n':
		return types.NullValue
	default:
		return parseNumber(raw)
	}
}

// adapter lets cel-go's lists hold Values, each parsed when it is first read.
type adapter struct{}

func (adapter) NativeToValue(native any) ref.Val {
	switch v := native.(type) {
	case *Value:
		return v.cel()
	case ref.Val:
		return v
	case []ref.Val:
		return types.NewRefValList(adapter{}, v)
	default:
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
}

// list is a list as it was sent.
type list struct {
	traits.Lister
	items []*Value
	raw   json.RawMessage
}

func (l *list) IsZeroValue() bool { return len(l.items) == 0 }

func length(l traits.Lister) int { return int(l.Size().(types.Int)) }

func itemsOf(l traits.Lister) []ref.Val {
	items := make([]ref.Val, length(l))
	for i := range items {
		items[i] = l.Get(types.Int(i))
	}
	return items
}

// opaque is the part of ref.Val that Stride's own types have no use for.
type opaque struct{}

func (opaque) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (opaque) Value() any                                { return nil }

// object is every map that an expression sees. Unlike cel-go's, it has an order.
type object struct {
	opaque
	members []member        // Sorted by name.
	raw     json.RawMessage // nil if an expression made the object.
}

type member struct {
	name  string  // The key in JSON.
	key   ref.Val // nil stands for name.
	value Value
}

func (m *member) celKey() ref.Val {
	if m.key == nil {
		return types.String(m.name)
	}
	return m.key
}

func newObject(members []member, raw json.RawMessage) *object {
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return &object{members: members, raw: raw}
}

// objectLiteral orders a map that was written with at least so many entries.
func objectLiteral(args ...ref.Val) ref.Val {
	entries, written := args[0].(traits.Mapper), int(args[1].(types.Int))
	members := make([]member, 0, written)
	for keys := entries.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		members = append(members, member{textOf(key), key, Value{parsed: entries.Get(key)}})
	}
	o := newObject(members, nil)
	distinct := slices.CompactFunc(members, func(a, b member) bool { return a.name == b.name })
	if len(distinct) < max(written, len(members)) {
		return failf("the object has the same key twice")
	}
	return o
}

// textOf is string(v), or empty for a value that has no such form.
func textOf(v ref.Val) string {
	text, ok := v.(types.String)
	if !ok {
		text, _ = v.ConvertToType(types.StringType).(types.String)
	}
	return string(text)
}

// member returns nil if there is no such key.
func (o *object) member(key ref.Val) *Value {
	i, found := slices.BinarySearchFunc(o.members, textOf(key), func(m member, name string) int {
		return strings.Compare(m.name, name)
	})
	if !found || cmp.Or(o.members[i].key, ref.Val(types.String(""))).Type() != key.Type() {
		return nil
	}
	return &o.members[i].value
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	if v := o.member(key); v != nil {
		return v.cel(), true
	}
	return nil, false
}

func (o *object) Get(key ref.Val) ref.Val {
	if v, found := o.Find(key); found {
		return v
	}
	return types.WrapErr(errNoKey)
}

func (o *object) Iterator() traits.Iterator {
	keys := make([]ref.Val, len(o.members))
	for i := range keys {
		keys[i] = o.members[i].celKey()
	}
	return types.NewRefValList(adapter{}, keys).Iterator()
}

func (o *object) Equal(other ref.Val) ref.Val {
	p, ok := other.(*object)
	same := ok && len(o.members) == len(p.members)
	for i := 0; same && i < len(o.members); i++ {
		m, n := &o.members[i], &p.members[i]
		same = m.celKey() == n.celKey() && types.Equal(m.value.cel(), n.value.cel()) == types.True
	}
	return types.Bool(same)
}

func (o *object) Contains(key ref.Val) ref.Val     { return types.Bool(o.member(key) != nil) }
func (o *object) Size() ref.Val                    { return types.Int(len(o.members)) }
func (o *object) IsZeroValue() bool                { return len(o.members) == 0 }
func (o *object) Type() ref.Type                   { return types.MapType }
func (o *object) ConvertToType(t ref.Type) ref.Val { return onlyToType(t, types.MapType) }

// onlyToType serves type(x), and refuses every other conversion.
func onlyToType(to ref.Type, own *types.Type) ref.Val {
	if to == types.TypeType {
		return own
	}
	return types.NoSuchOverloadErr()
}
