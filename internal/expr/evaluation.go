package expr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stride/stride/internal/jsonx"
)

const (
	// maxCost bounds one evaluation. A unit is one node of the syntax tree, one
	// list item, bytesPerUnit of text made or bytesPerScan of text compared. It is
	// counted, not timed, so that every machine gives the same answer.
	maxCost      = 10_000_000
	bytesPerUnit = 8
	bytesPerScan = 256

	// maxWeight bounds each value on the way to a result, in about its bytes as JSON.
	maxWeight = 4 * jsonx.MaxValueBytes
)

var (
	errTooCostly    = fmt.Errorf("too much work: past the cost limit of %d steps", maxCost)
	errTooLarge     = fmt.Errorf("the result is larger than %d MiB", jsonx.MaxValueBytes>>20)
	errNoVariable   = errors.New("no variable")
	errNotCondition = errors.New("a condition must give true or false")
)

// isFatal tells the errors that no other operand of && or || can make up for.
func isFatal(err error) bool {
	return errors.Is(err, errNoVariable) || errors.Is(err, errTooCostly) || errors.Is(err, errTooLarge)
}

// layout is what the expressions of one Condition or Template have in common.
type layout struct {
	names []string
	slots int
}

// Names returns the variables that may be read, sorted.
func (l *layout) Names() []string { return slices.Clone(l.names) }

// evaluation is the state of one call to Holds or Eval.
type evaluation struct {
	scope Scope
	cost  int
	stack []*Value // A slot for each variable, then the arguments of calls under way.
	small [8]*Value

	lastPattern pattern
}

func (l *layout) begin(scope Scope) *evaluation {
	e := &evaluation{scope: scope}
	e.stack = slices.Grow(e.small[:0], l.slots)[:l.slots]
	return e
}

// spend must be called before the work that it pays for.
func (e *evaluation) spend(units int) error {
	if e.cost += units; e.cost > maxCost {
		return errTooCostly
	}
	return nil
}

// reserve pays for a value that is about to be built.
func (e *evaluation) reserve(weight int) error {
	if weight > maxWeight {
		return errTooLarge
	}
	return e.spend(weight / bytesPerUnit)
}
