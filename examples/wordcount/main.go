// Command wordcount counts the words of files by map-reduce, in process.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"unicode"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

//go:embed wordcount.yaml
var definition []byte

type tally map[string]int

type countInput struct {
	Text string `json:"text"`
}

type addInput struct {
	Tallies []tally `json:"tallies"`
}

var actions = []tasks.Handler{
	tasks.Define[countInput, tally]("words.count").Handle(count),
	tasks.Define[addInput, tally]("words.add").Handle(add),
}

func count(_ context.Context, in countInput) (tally, error) {
	words := tally{}
	separates := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(in.Text), separates) {
		words[word]++
	}
	return words, nil
}

func add(_ context.Context, in addInput) (tally, error) {
	total := tally{}
	for _, words := range in.Tallies {
		for word, n := range words {
			total[word] += n
		}
	}
	return total, nil
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: wordcount FILE...")
	}
	var texts []string
	for _, file := range os.Args[1:] {
		text, err := os.ReadFile(file)
		if err != nil {
			log.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	if err := run(context.Background(), inproc.Default, texts, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, mode inproc.Mode, texts []string, out io.Writer) error {
	workflow, err := flow.Parse(definition)
	if err != nil {
		return err
	}
	bound, err := inproc.Bind(workflow, inproc.Config{Actions: actions})
	if err != nil {
		return err
	}
	counting, err := mode.Run(ctx, bound, map[string][]string{"texts": texts})
	if err != nil {
		return err
	}
	defer counting.Close()
	result := counting.State()
	if result.Status != flow.Completed {
		return fmt.Errorf("the run is %s: %+v", result.Status, result.WaitingOn)
	}
	_, err = fmt.Fprintf(out, "%s\n", result.Output)
	return err
}
