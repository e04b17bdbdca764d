// Command writer streams the drafts of a writer and critic loop, and asks you to
// approve the last.
package main

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

//go:embed writer.yaml
var definition []byte

func main() {
	topic := cmp.Or(strings.Join(os.Args[1:], " "), "retries")
	if err := run(context.Background(), topic, os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, topic string, in io.Reader, out io.Writer) error {
	workflow, err := flow.Parse(definition)
	if err != nil {
		return err
	}
	bound, err := inproc.Bind(workflow, inproc.Config{Actions: actions})
	if err != nil {
		return err
	}
	writing, err := inproc.Default.RunStreaming(ctx, bound, map[string]string{"topic": topic})
	if err != nil {
		return err
	}
	defer writing.Close()
	editor := &editor{writing, bufio.NewScanner(in), out}
	for event, err := range writing.WatchStream(ctx) {
		if err == nil {
			err = editor.see(ctx, &event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editor is the person at the terminal.
type editor struct {
	run     *inproc.Run
	answers *bufio.Scanner
	out     io.Writer
}

func (e *editor) see(ctx context.Context, event *flow.Event) error {
	switch event.Type {
	case flow.Output:
		var token string
		if err := json.Unmarshal(event.Value, &token); err != nil {
			return err
		}
		fmt.Fprint(e.out, token)
	case flow.NodeCompleted:
		if event.Node == "write" {
			fmt.Fprintln(e.out)
		}
	case flow.ApprovalRequested:
		fmt.Fprintln(e.out, event.Approval.Title, "Answer yes, no, or what else it should cover.")
		return e.decide(ctx, event.ID)
	case flow.IncidentRaised:
		return fmt.Errorf("node %s: %s", event.Node, event.Error.Message)
	case flow.RunEnded:
		fmt.Fprintf(e.out, "It is %s.\n", e.run.State().Stage)
	}
	return nil
}

func (e *editor) decide(ctx context.Context, approval string) error {
	decision := flow.Decision{Actor: flow.Actor{Name: "you", Groups: []string{"editors"}}}
	e.answers.Scan() // the end of input reads as no
	switch answer := strings.TrimSpace(e.answers.Text()); strings.ToLower(answer) {
	case "yes", "y":
		return e.run.Approve(ctx, approval, decision)
	case "no", "n":
	default:
		decision.Comment = answer
	}
	return e.run.Reject(ctx, approval, decision)
}
