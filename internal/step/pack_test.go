package step_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/step"
)

const listening = `{name: listens, start: a, nodes: {a: {type: signal, signal: go, set: {got: "${result}"}}}}`

func TestARunIsWholeAtEverySizeAroundTheLimitOfAPack(t *testing.T) {
	g, records := parse(t, listening), map[int]bool{}
	for size := 1400; size < 2100; size++ {
		text := fmt.Sprintf("%q", strings.Repeat("x", size))
		d := startPacked(t, g, `{"text":`+text+`}`, true)
		d.report(1)
		d.must(step.Signal{Name: "go", Body: []byte("7")})
		if run := d.finish(); run.Status != flow.Completed || string(run.Vars["text"]) != text || string(run.Vars["got"]) != "7" {
			t.Fatalf("at %d bytes: %+v", size, run)
		}
		d.requireReplay()
		records[len(d.records)] = true
	}
	if !records[1] || len(records) < 2 {
		t.Errorf("the runs had these numbers of records: %v", records)
	}
}

func TestALineBreakInANameStaysInTheName(t *testing.T) {
	const name = "a\np0\n{}"
	input, _ := jsonx.Marshal(map[string]int{name: 1})
	d := startPacked(t, parse(t, listening), string(input), true)
	if run := d.run(); string(run.Vars[name]) != "1" || run.WaitingOn[0].Node != "a" {
		t.Errorf("got %+v", run)
	}
}
