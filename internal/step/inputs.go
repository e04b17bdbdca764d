package step

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// inputs finds in a history what a run was given. Its variables cannot tell,
// since nodes overwrite them.
type inputs struct {
	rounds []*round
	// written holds, by name, the values that the run has put in place of its input.
	written map[string][]json.RawMessage
}

// round is an input, and the event from which on it holds.
type round struct {
	seq  int
	vars flow.Vars
}

// LastInput is the seq up to which the history has to be read for all of the run's inputs.
func (h *Head) LastInput() int {
	if h.Returns == 0 && h.ForkOf == "" {
		return 1
	}
	return h.Seq
}

func (in *inputs) at(seq int) *round {
	for _, r := range slices.Backward(in.rounds) {
		if r.seq <= seq {
			return r
		}
	}
	return nil
}

func (in *inputs) take(e *flow.Event) {
	if e.Type == flow.RunStarted {
		in.rounds, in.written = []*round{{e.Seq, e.Set}}, map[string][]json.RawMessage{}
		return
	}
	last := in.at(e.Seq).vars
	switch e.Type {
	case flow.RunResubmitted: // it keeps the current value of what it does not change
		vars := maps.Clone(e.Set)
		sent := in.sent(e)
		for name := range vars {
			if last[name] != nil && !sent[name] {
				vars[name] = last[name]
			}
		}
		in.rounds, in.written = append(in.rounds, &round{e.Seq, vars}), map[string][]json.RawMessage{}
	case flow.RunForked:
		vars := maps.Clone(last)
		for name, value := range e.Set {
			if last[name] != nil {
				vars[name] = value
			}
		}
		in.rounds = append(in.rounds, &round{e.Seq, vars})
	default:
		for name, value := range e.Set {
			if last[name] != nil {
				in.written[name] = append(in.written[name], value)
			}
		}
	}
}

// sent returns the names that a resubmission gave. The first release did not
// record them, so there they are those whose value the run has not written.
func (in *inputs) sent(e *flow.Event) map[string]bool {
	sent := map[string]bool{}
	if names, err := jsonx.Items(e.Value); err == nil {
		for _, name := range names {
			sent[jsonx.Text(name)] = true
		}
		return sent
	}
	for name, value := range e.Set {
		sent[name] = !slices.ContainsFunc(in.written[name], func(other json.RawMessage) bool { return jsonx.Equal(value, orNull(other)) })
	}
	return sent
}
