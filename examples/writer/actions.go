package main

import (
	"context"
	"strings"

	"github.com/stride/stride/tasks"
)

type brief struct {
	Topic string   `json:"topic"`
	Notes []string `json:"notes"`
}

type submission struct {
	Draft string `json:"draft"`
}

// Both stand in for a language model, so that the example needs no service.
var actions = []tasks.Handler{
	tasks.Define[brief, string]("writer.draft").Handle(draft),
	tasks.Define[submission, string]("writer.critique").Handle(critique),
}

// draft emits its text word by word, and returns the whole: only a result
// reaches the run's variables.
func draft(ctx context.Context, in brief) (string, error) {
	text := "This piece is about " + in.Topic + "."
	for _, note := range in.Notes {
		text += " It covers " + note + "."
	}
	for token := range strings.SplitAfterSeq(text, " ") {
		if err := tasks.Emit(ctx, token); err != nil {
			return "", err
		}
	}
	return text, nil
}

// critique names the first thing that a draft lacks, or nothing.
func critique(_ context.Context, in submission) (string, error) {
	for _, wanted := range []string{"an example", "the cost"} {
		if !strings.Contains(in.Draft, wanted) {
			return wanted, nil
		}
	}
	return "", nil
}
