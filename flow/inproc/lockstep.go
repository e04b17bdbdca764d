package inproc

import (
	"fmt"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/step"
)

// held is what a job of a Lockstep round has to say. It is kept until the whole
// round is over, so that which call was quicker makes no difference.
type held struct {
	outputs  step.Outputs
	report   step.Report
	finished bool
}

// heldOverhead is near the memory that an output takes besides its value.
const heldOverhead = 96

// hold keeps an emitted value for the end of the round. To block instead would
// make timing matter, so what the history could not take is refused.
func (j *job) hold(output step.Emitted) error {
	r := j.run
	if r.state.HistoryBytes+r.heldBytes > step.MaxHistoryBytes {
		return fmt.Errorf("emitted values %w: a run's history is limited to %d MiB", flow.ErrTooLarge, step.MaxHistoryBytes>>20)
	}
	r.heldBytes += len(output.Value) + heldOverhead
	j.held.outputs = append(j.held.outputs, output)
	return nil
}

func (f *family) endRound() {
	for _, j := range f.round {
		j.run.heldBytes = 0
		if len(j.held.outputs) > 0 {
			j.run.mustStep(j.held.outputs)
		}
		if j.held.finished {
			j.deliver(&j.held.report)
		}
	}
	f.round = nil
}

// visible is the number of events that streams may show. In Lockstep, those of
// the open superstep wait for the rest of their batch.
func (r *Run) visible() int {
	if f := r.family; f.lockstep && r.state.Open && !f.closed && !f.idle() {
		return r.history.opened - 1
	}
	return r.state.Seq
}
