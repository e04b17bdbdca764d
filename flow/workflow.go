package flow

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/stride/stride/internal/definition/graph"
)

// Workflow is a checked definition. It is immutable and safe to share.
type Workflow struct{ sealed }

type sealed = graph.Sealed

// Parse reads a definition in YAML or JSON. Its error is a [*DefinitionError].
func Parse(source []byte) (*Workflow, error) { return compile("", source) }

// ParseFile is [Parse] for a file, whose path then labels each problem.
func ParseFile(path string) (*Workflow, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, graph.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return compile(path, source)
}

func compile(file string, source []byte) (*Workflow, error) {
	g, problems := graph.Load(file, source)
	if g == nil {
		return nil, refusal(problems, len(source) > graph.MaxBytes)
	}
	return &Workflow{graph.Seal(g)}, nil
}

func refusal(problems []graph.Problem, tooLarge bool) error {
	e := &DefinitionError{tooLarge: tooLarge}
	for _, problem := range problems {
		e.Problems = append(e.Problems, Problem(problem))
	}
	return e
}

// CheckPublishable returns a [*DefinitionError] for a definition that only an earlier
// release would publish. Such a one still parses, so that its runs can go on.
func (w *Workflow) CheckPublishable() error {
	if problems := graph.Of(w).Unpublishable; problems != nil {
		return refusal(problems, false)
	}
	return nil
}

// NextTicks returns the first n times after t at which the workflow's schedule
// is due, in its time zone. With no schedule there are none.
func (w *Workflow) NextTicks(t time.Time, n int) []time.Time {
	return graph.Of(w).Schedule.Upcoming(t, n)
}

// Name returns the workflow's name.
func (w *Workflow) Name() string { return graph.Of(w).Name }

// Definition returns the definition as compact JSON, with anchors expanded.
func (w *Workflow) Definition() json.RawMessage { return bytes.Clone(graph.Of(w).Definition) }

// Source returns the text that the workflow was read from, in UTF-8.
func (w *Workflow) Source() []byte { return bytes.Clone(graph.Of(w).Source) }

// Problem is one fault in a definition. Any field but Message may be zero.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`   // from 1
	Column  int    `json:"column,omitempty"` // from 1
	Node    string `json:"node,omitempty"`
	Message string `json:"message"`
}

// String gives the problem on one line, in the style of a compiler.
func (p Problem) String() string { return graph.Problem(p).String() }

// DefinitionError lists every problem of a definition, in line order. It
// matches [ErrInvalid], or [ErrTooLarge] for a source past the size limit.
type DefinitionError struct {
	Problems []Problem

	tooLarge bool
}

// Error gives each problem on a line of its own.
func (e *DefinitionError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, problem := range e.Problems {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the reason for the refusal.
func (e *DefinitionError) Unwrap() error {
	if e.tooLarge {
		return ErrTooLarge
	}
	return ErrInvalid
}
