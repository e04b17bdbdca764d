package step_test

import (
	"slices"
	"testing"

	"github.com/stride/stride/internal/step"
)

const race = `
name: race
start: race
nodes:
  race: {type: parallel, branches: [confirm, cancel], merge: first}
  confirm: {type: signal, set: {won: confirm}}
  cancel: {type: signal, set: {won: cancel}}
  first: {type: merge, wait: any}`

func TestTheFirstSignalWinsHoweverTheBranchesAreTimed(t *testing.T) {
	confirm, cancel := step.Signal{Name: "confirm"}, step.Signal{Name: "cancel"}
	for name, play := range map[string]func(d *driver){
		"both tasks report together": func(d *driver) { d.must(cancel); d.must(confirm) },
		"the loser's task is first":  func(d *driver) { d.must(cancel); d.must(confirm); d.report(1) },
		"the loser already listens":  func(d *driver) { d.report(1); d.must(cancel); d.must(confirm) },
		"the winner's task was held": func(d *driver) {
			d.report(1)
			d.must(step.Pace{Change: "run.paused"})
			d.must(step.Reports{{TaskID: d.tasks[0].TaskID, Held: true}})
			d.tasks = slices.Delete(d.tasks, 0, 1)
			d.must(cancel)
			d.must(confirm)
			d.must(step.Pace{Change: "run.resumed"})
		},
	} {
		d := start(t, parse(t, race), `{}`)
		d.report(1)
		play(d)
		if won := string(d.finish().Vars["won"]); won != `"cancel"` {
			t.Errorf("%s: %s won", name, won)
		}
		d.requireReplay()
	}
}
