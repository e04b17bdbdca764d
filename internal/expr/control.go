package expr

import (
	"cmp"

	"cel.dev/cel-go/common/ast"
)

func test(e *evaluation, condition code) (bool, error) {
	v, err := condition(e)
	if err != nil {
		return false, err
	}
	return asBoolean(v)
}

func conditional(condition, then, otherwise code) code {
	return func(e *evaluation) (*Value, error) {
		holds, err := test(e, condition)
		switch {
		case err != nil:
			return nil, err
		case holds:
			return then(e)
		default:
			return otherwise(e)
		}
	}
}

// decide is || and exists when decisive is true, && and all when it is false. As
// in CEL, a decisive operand outweighs an error in another, unless that is fatal.
func decide(decisive bool, operands int, operand func(i int) (bool, error)) (*Value, error) {
	var firstErr error
	for i := range operands {
		holds, err := operand(i)
		if err == nil && holds == decisive {
			return boolean(decisive), nil
		}
		if isFatal(err) {
			return nil, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return boolean(!decisive), firstErr
}

func logical(decisive bool, operands []code) code {
	return func(e *evaluation) (*Value, error) {
		return decide(decisive, len(operands), func(i int) (bool, error) { return test(e, operands[i]) })
	}
}

// loop is a compiled call such as items.map(item, item.price).
type loop struct {
	slot   int
	bodies []code
	cost   int // Of one round.
}

type loopFunc func(l *loop, e *evaluation, items []*Value) (*Value, error)

var loops = map[signature]loopFunc{
	{".all", 3}:        quantify(false),
	{".exists", 3}:     quantify(true),
	{".exists_one", 3}: (*loop).existsOne,
	{".existsOne", 3}:  (*loop).existsOne,
	{".filter", 3}:     (*loop).filter,
	{".map", 3}:        (*loop).transform,
	{".map", 4}:        (*loop).filterAndTransform,
	{".sortBy", 3}:     (*loop).sortBy,
}

// loop takes the list or object, the loop's variable, and then its bodies.
func (c *compiler) loop(name string, run loopFunc, args []ast.Expr) code {
	if args[1].Kind() != ast.IdentKind || isNumberLiteral(args[1]) {
		return c.failf("the first argument of %s() must be a name for each item", name)
	}
	over := c.compile(args[0])
	l := &loop{slot: c.newSlot()}
	nodesBefore := c.nodes
	c.locals = append(c.locals, local{nameOf(args[1].AsIdent()), l.slot})
	l.bodies = c.compileAll(args[2:])
	c.locals = c.locals[:len(c.locals)-1]
	l.cost = 1 + c.nodes - nodesBefore
	return func(e *evaluation) (*Value, error) {
		v, err := over(e)
		if err != nil {
			return nil, err
		}
		items, err := e.iterate(v)
		if err != nil {
			return nil, err
		}
		return run(l, e, items)
	}
}

// iterate returns the items of a list or the sorted keys of an object.
func (e *evaluation) iterate(v *Value) ([]*Value, error) {
	switch container := v.decoded().(type) {
	case *list:
		return container.items, nil
	case *object:
		keys := make([]*Value, len(container.members))
		for i := range keys {
			keys[i] = text(container.members[i].key)
		}
		return keys, e.spend(len(keys))
	default:
		return nil, mismatch("cannot loop over %s", v)
	}
}

func (l *loop) enter(e *evaluation, item *Value) error {
	e.stack[l.slot] = item
	return e.spend(l.cost)
}

func (l *loop) test(e *evaluation, item *Value) (bool, error) {
	if err := l.enter(e, item); err != nil {
		return false, err
	}
	return test(e, l.bodies[0])
}

func quantify(decisive bool) loopFunc {
	return func(l *loop, e *evaluation, items []*Value) (*Value, error) {
		return decide(decisive, len(items), func(i int) (bool, error) { return l.test(e, items[i]) })
	}
}

func (l *loop) keep(e *evaluation, items []*Value) ([]*Value, error) {
	var kept []*Value
	for _, item := range items {
		holds, err := l.test(e, item)
		if err != nil {
			return nil, err
		}
		if holds {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

// collect runs the last body on each item.
func (l *loop) collect(e *evaluation, items []*Value) ([]*Value, error) {
	if err := e.spend(len(items)); err != nil {
		return nil, err
	}
	results, weight := make([]*Value, len(items)), 0
	for i := range items {
		if err := l.enter(e, items[i]); err != nil {
			return nil, err
		}
		result, err := l.bodies[len(l.bodies)-1](e)
		if err != nil {
			return nil, err
		}
		if weight += result.weight(); weight > maxWeight {
			return nil, errTooLarge
		}
		results[i] = result
	}
	return results, nil
}

func (l *loop) existsOne(e *evaluation, items []*Value) (*Value, error) {
	kept, err := l.keep(e, items)
	return boolean(len(kept) == 1), err
}

func (l *loop) filter(e *evaluation, items []*Value) (*Value, error) {
	kept, err := l.keep(e, items)
	if err != nil {
		return nil, err
	}
	return e.newList(kept)
}

func (l *loop) transform(e *evaluation, items []*Value) (*Value, error) {
	results, err := l.collect(e, items)
	if err != nil {
		return nil, err
	}
	return e.newList(results)
}

func (l *loop) filterAndTransform(e *evaluation, items []*Value) (*Value, error) {
	kept, err := l.keep(e, items)
	if err != nil {
		return nil, err
	}
	return l.transform(e, kept)
}

func (l *loop) sortBy(e *evaluation, items []*Value) (*Value, error) {
	keys, err := l.collect(e, items)
	if err != nil {
		return nil, err
	}
	return e.sortByKeys(items, keys)
}
