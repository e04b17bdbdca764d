package step

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/internal/definition/expr"
	"github.com/stride/stride/internal/jsonx"
)

// key names a record of the state.
type key struct {
	kind byte
	id   int
	name string
}

func pathKey(id int) key               { return key{kind: 'p', id: id} }
func varKey(path int, name string) key { return key{kind: 'v', id: path, name: name} }
func approvalKey(seq int) key          { return key{kind: 'a', id: seq} }
func noticeKey(dispatch int) key       { return key{kind: 'm', id: dispatch} }
func undoKey(n int) key                { return key{kind: 'u', id: n} }
func signalKey(name string) key        { return key{kind: 's', name: name} }
func bodyKey(seq int) key              { return key{kind: 'b', id: seq} } // kept in the table of variables
func sentKey(signal, id string) key    { return key{kind: 'k', name: signal + " " + id} }

var (
	namesKey   = key{kind: 'n'}
	flagsKey   = key{kind: 'f'}
	droppedKey = key{kind: 'd'}
	outputKey  = key{kind: 'o'} // kept in the table of variables
)

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.id, other.id), strings.Compare(k.name, other.name))
}

// field is the record's name in storage.
func (k key) field() string {
	if k.kind == 'v' || k.name != "" {
		return string(k.kind) + strconv.Itoa(k.id) + ":" + k.name
	}
	return string(k.kind) + strconv.Itoa(k.id)
}

// table holds the records of one type. Those of a stored state are decoded, and
// if need be fetched, when first read. A nil row is known not to exist.
type table[T any] struct {
	rows rows[T]
}

func (t *table[T]) get(src *stored, k key) *T {
	row, known := t.rows.get(k)
	if !known && src != nil {
		row = decodeRow[T](src, k)
		t.rows.set(k, row)
	}
	return row
}

func (t *table[T]) put(src *stored, k key, row *T) {
	if row == nil && src == nil {
		t.rows.delete(k)
		return
	}
	t.rows.set(k, row)
	t.touch(src, k)
}

func (t *table[T]) touch(src *stored, k key) {
	if src == nil {
		return
	}
	if recent := src.dirty[max(len(src.dirty)-fewRows, 0):]; !slices.Contains(recent, k) {
		src.dirty = append(src.dirty, k)
	}
}

// prefetch gets in one round trip the records that are about to be read.
func (t *table[T]) prefetch(src *stored, keys []key) {
	if src == nil || src.complete() {
		return
	}
	var fields []string
	for _, k := range keys {
		if _, known := t.rows.get(k); !known {
			fields = append(fields, k.field())
		}
	}
	src.load(fields...)
}

// collect adds the changed records of this table, which knows no other's keys.
func (t *table[T]) collect(src *stored, into *Changes) {
	for _, k := range src.dirty {
		if row, known := t.rows.get(k); row != nil {
			into.Put = append(into.Put, Record{k.field(), encodeRow(row)})
		} else if known && (!src.complete() || src.record(k.field()) != nil) {
			into.Delete = append(into.Delete, k.field())
		}
	}
}

// decodeRow returns the record as it was when the state was loaded, or nil.
func decodeRow[T any](src *stored, k key) *T {
	field := k.field()
	src.load(field)
	data := src.record(field)
	if data == nil {
		return nil
	}
	row := new(T)
	if value, ok := any(row).(*expr.Value); ok {
		*value = *expr.NewValue(data)
	} else if err := jsonx.Unmarshal(data, row); err != nil {
		src.fail(fmt.Errorf("record %s: %w", field, err))
	}
	return row
}

func encodeRow[T any](row *T) []byte {
	if value, ok := any(row).(*expr.Value); ok {
		return value.JSON()
	}
	data, err := jsonx.Marshal(row)
	if err != nil {
		panic(err) // records hold only strings, numbers, checked times and clean JSON
	}
	return data
}
