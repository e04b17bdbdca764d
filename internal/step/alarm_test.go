package step_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/flow"
)

func TestRemindersCannotUseUpAHistory(t *testing.T) {
	d := start(t, parse(t, `{name: w, start: a, nodes: {a: {
		type: approval, assignees: ["user:ann"], channel: mail, with: "${text}", remind: {every: 1d}}}}`),
		`{"text": "`+strings.Repeat("x", 3<<20)+`"}`)
	if run := d.finish(); run.Status != flow.Waiting || len(run.Flags) != 1 {
		t.Errorf("the run is %s (%s), with the flags %v", run.Status, run.Message, run.Flags)
	}
}
