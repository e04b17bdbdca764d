package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// A batch's runs a second.
const (
	defaultRate = 100
	maxRate     = 10_000
)

// Order is all that a batch is to do.
type Order struct {
	Op      flow.BatchOp    `json:"op"`
	Filter  flow.Filter     `json:"filter"`
	Rate    int             `json:"rate"`
	Actor   string          `json:"actor,omitempty"`
	Comment string          `json:"comment,omitempty"`
	Version int             `json:"version,omitempty"`
	Vars    flow.Vars       `json:"vars,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

// Batch checks a batch.
func Batch(how *flow.Batching) (*Order, error) {
	vars, badVars := Vars(how.Vars)
	result, badResult := Value("result", how.Result)
	o := &Order{how.Op, how.Filter, cmp.Or(how.Rate, defaultRate), how.Actor, how.Comment, how.Version, vars, result}
	return o, cmp.Or(badVars, badResult, o.check(), o.checkFilter(), checkVersion(o.Version), CheckActor(o.Actor))
}

func (o *Order) check() error {
	ops := []flow.BatchOp{flow.BatchRetry, flow.BatchSkip, flow.BatchPause, flow.BatchResume, flow.BatchCancel}
	switch {
	case !slices.Contains(ops, o.Op):
		return fmt.Errorf("%w op %.40q: it must be one of %v", flow.ErrInvalid, o.Op, ops)
	case o.Rate < 1 || o.Rate > maxRate:
		return fmt.Errorf("%w rate %d: it must be from 1 to %d runs a second", flow.ErrInvalid, o.Rate, maxRate)
	case o.Op != flow.BatchRetry && (o.Version != 0 || o.Vars != nil):
		return fmt.Errorf("%w batch: only a retry takes version or vars", flow.ErrInvalid)
	case o.Op != flow.BatchSkip && o.Result != nil:
		return fmt.Errorf("%w batch: only a skip takes a result", flow.ErrInvalid)
	case len(o.Comment) > step.MaxCommentBytes:
		return fmt.Errorf("comment %w: the limit is %d KiB", flow.ErrTooLarge, step.MaxCommentBytes>>10)
	default:
		return nil
	}
}

func (o *Order) checkFilter() error {
	unfinished := slices.DeleteFunc(flow.Statuses(), flow.Status.Final)
	switch f := &o.Filter; {
	case *f == flow.Filter{}:
		return fmt.Errorf("%w filter: it is empty, and would select every run; name a workflow, status, node or cause", flow.ErrInvalid)
	case f.Version < 0:
		return fmt.Errorf("%w filter: version %d: versions count from 1", flow.ErrInvalid, f.Version)
	case f.Workflow == "" && (f.Version != 0 || o.Version != 0):
		return fmt.Errorf("%w filter: a version needs a workflow", flow.ErrInvalid)
	case f.Status != "" && !slices.Contains(unfinished, f.Status):
		return fmt.Errorf("%w filter: status %.40q: it must be one of %v", flow.ErrInvalid, f.Status, unfinished)
	case f.Status != "" && f.Status != flow.Blocked && o.Selection(0).ByIncident():
		return fmt.Errorf("%w filter: status %q: retry, skip, node and cause are for runs that are blocked", flow.ErrInvalid, f.Status)
	default:
		return nil
	}
}

// Selection is the filter for a run that the batch knows through an event.
func (o *Order) Selection(through int) *step.Selection {
	return &step.Selection{Filter: o.Filter, Op: o.Op, Through: through}
}
