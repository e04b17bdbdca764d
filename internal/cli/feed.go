package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
)

// textMargin starts each line of emitted text, so that none can pass for an event.
const textMargin = "\n  │ "

// feed prints events for people as they arrive. Text that one attempt emits piece
// by piece is joined up. Close it.
type feed struct {
	*terminal
	speaker *speaker // whose text the last line holds
}

type speaker struct {
	node            string
	branch, attempt int
}

func (f *feed) print(e *flow.Event) {
	switch {
	case f.json, e.Type == flow.SuperstepStarted, e.Type == flow.SuperstepCompleted: // each line has the superstep
	case e.Type == flow.Output && jsonx.Kind(e.Value) == "string":
		f.printText(e)
	default:
		f.close()
		fmt.Fprintln(f.out, feedLine(e))
	}
}

func (f *feed) printText(e *flow.Event) {
	if who := (speaker{e.Node, e.Branch, e.Attempt}); f.speaker == nil || *f.speaker != who {
		f.close()
		heading := *e
		heading.Value, f.speaker = nil, &who
		fmt.Fprint(f.out, feedLine(&heading), textMargin)
	}
	lines := strings.Split(strings.ReplaceAll(jsonx.Text(e.Value), "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = safe(line)
	}
	fmt.Fprint(f.out, strings.Join(lines, textMargin))
}

// close ends a line of text that is still open.
func (f *feed) close() {
	if f.speaker != nil {
		f.speaker = nil
		fmt.Fprintln(f.out)
	}
}

func feedLine(e *flow.Event) string {
	line := fmt.Sprintf("%s  step %-2d  %-19s  %-12s  %s", e.At.Local().Format(time.TimeOnly), e.Superstep, e.Type, e.Node, describeEvent(e))
	return safe(strings.TrimRight(line, " "))
}
