package step

import "slices"

// rows is a map that starts as a short list, which is all that most runs need
// and much cheaper to make and to search.
type rows[T any] struct {
	few  []row[T]
	many map[key]*T
}

type row[T any] struct {
	key   key
	value *T
}

const fewRows = 8

func (r *rows[T]) index(k key) int {
	for i := range r.few {
		if have := &r.few[i].key; have.id == k.id && have.kind == k.kind && have.name == k.name {
			return i
		}
	}
	return -1
}

func (r *rows[T]) get(k key) (value *T, known bool) {
	if i := r.index(k); i >= 0 {
		return r.few[i].value, true
	}
	if r.many != nil {
		value, known = r.many[k]
	}
	return value, known
}

func (r *rows[T]) set(k key, value *T) {
	switch i := r.index(k); {
	case i >= 0:
		r.few[i].value = value
	case r.many != nil:
		r.many[k] = value
	case len(r.few) < fewRows:
		r.few = append(r.few, row[T]{k, value})
	default:
		r.many = map[key]*T{k: value}
	}
}

func (r *rows[T]) delete(k key) {
	if i := r.index(k); i >= 0 {
		r.few = slices.Delete(r.few, i, i+1)
	} else {
		delete(r.many, k)
	}
}
