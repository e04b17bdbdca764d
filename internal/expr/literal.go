package expr

import (
	"errors"

	"cel.dev/cel-go/common/ast"
)

var errDuplicateKey = errors.New("the object has the same key twice")

// entry compiles an item or member of a literal. Its code gives nil for one that
// is marked with ? and absent.
func (c *compiler) entry(node ast.Expr, isOptional bool) code {
	run := c.compile(node)
	if !isOptional {
		return run
	}
	return func(e *evaluation) (*Value, error) {
		v, err := run(e)
		if err != nil {
			return nil, err
		}
		maybe, ok := v.data.(optional)
		if !ok {
			return nil, notOptional(v)
		}
		return maybe.value, nil
	}
}

func (c *compiler) listLiteral(node ast.ListExpr) code {
	entries := make([]code, node.Size())
	for i, item := range node.Elements() {
		entries[i] = c.entry(item, node.IsOptional(int32(i)))
	}
	return func(e *evaluation) (*Value, error) {
		items := make([]*Value, 0, len(entries))
		for _, entry := range entries {
			item, err := entry(e)
			if err != nil {
				return nil, err
			}
			if item != nil {
				items = append(items, item)
			}
		}
		return e.newList(items)
	}
}

func (c *compiler) objectLiteral(node ast.MapExpr) code {
	keys, values := make([]code, node.Size()), make([]code, node.Size())
	for i, entry := range node.Entries() {
		pair := entry.AsMapEntry()
		keys[i], values[i] = c.compile(pair.Key()), c.entry(pair.Value(), pair.IsOptional())
	}
	return func(e *evaluation) (*Value, error) {
		members := make([]member, 0, len(keys))
		for i := range keys {
			key, err := keys[i](e)
			if err != nil {
				return nil, err
			}
			name, err := e.asKey(key)
			if err != nil {
				return nil, err
			}
			value, err := values[i](e)
			if err != nil {
				return nil, err
			}
			if value != nil {
				members = append(members, member{name, value})
			}
		}
		return newObject(members)
	}
}
