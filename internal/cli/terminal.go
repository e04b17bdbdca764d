package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/stride/stride/internal/jsonx"
)

// terminal is the only way out for what a command prints. Whatever it prints for
// people goes through safe.
type terminal struct {
	in     io.Reader
	out    *stickyWriter
	errors io.Writer
	json   bool // print only JSON
}

// stickyWriter keeps its first error, so that lost output fails the command.
type stickyWriter struct {
	to  io.Writer
	err error
}

func (w *stickyWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.to.Write(p)
	}
	return n, w.err
}

var plainQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// safe spells out whatever a terminal would not show as text, line breaks too.
func safe(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return plainQuotes.Replace(quoted[1 : len(quoted)-1])
}

// say prints one line for people.
func (t *terminal) say(format string, args ...any) {
	if !t.json {
		fmt.Fprintln(t.out, safe(fmt.Sprintf(format, args...)))
	}
}

// table prints rows for people, with their columns aligned.
func (t *terminal) table(indent string, rows ...[]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, safe(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		t.say("%s%s", indent, strings.TrimRight(line, " \n"))
	}
}

// section prints a table under a heading, unless it is empty.
func (t *terminal) section(heading string, rows ...[]string) {
	if len(rows) > 0 {
		t.say("")
		t.say("%s", heading)
		t.table("  ", rows...)
	}
}

// emit prints JSON for programs, ending in a line break.
func (t *terminal) emit(document []byte) {
	if t.json {
		fmt.Fprintln(t.out, strings.TrimSuffix(string(document), "\n"))
	}
}

// emitValue is emit for what no API call has encoded.
func emitValue[T any](t *terminal, value T) error {
	document, err := jsonx.Encode(value)
	if err == nil {
		t.emit(document)
	}
	return err
}

// report prints an error. It keeps the error's line breaks, so text from a
// server must be made safe before it becomes part of one.
func (t *terminal) report(err error) {
	prefix := "stride: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(t.errors, prefix+safe(line))
		prefix = ""
	}
}
