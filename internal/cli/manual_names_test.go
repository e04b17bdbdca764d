package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/testkit/manualtest"
)

var (
	flagPattern = regexp.MustCompile("(?:^|[ `])--([a-z][a-z-]*)")
	wordPattern = regexp.MustCompile(`^[a-z][a-z-]*(\\?\|[a-z-]+)*$`)
)

// namedCommand follows a line's first words, and returns nil if one names no command.
func namedCommand(node *kong.Node, line string) *kong.Node {
	for word := range strings.FieldsSeq(line) {
		if len(node.Children) == 0 || !wordPattern.MatchString(word) {
			break
		}
		parent := node
		for name := range strings.SplitSeq(strings.ReplaceAll(word, `\`, ""), "|") {
			i := slices.IndexFunc(parent.Children, func(child *kong.Node) bool { return child.Name == name })
			if i < 0 {
				return nil
			}
			node = parent.Children[i]
		}
	}
	return node
}

// requireFlags checks that each flag in a text belongs to one of the commands.
func requireFlags(t *testing.T, page, text string, commands ...*kong.Node) {
	t.Helper()
	known := map[string]bool{}
	for _, command := range commands {
		for _, flag := range slices.Concat(command.AllFlags(false)...) {
			known[flag.Name] = true
		}
	}
	for _, flag := range flagPattern.FindAllStringSubmatch(text, -1) {
		if !known[flag[1]] {
			t.Errorf("%s: there is no --%s in: %s", page, flag[1], text)
		}
	}
}

func TestTheCommandsAndFlagsThatThePagesNameExist(t *testing.T) {
	stride := kong.Must(new(root)).Model.Node
	all := append(stride.Leaves(false), kong.Must(new(process.SchedulerSettings)).Model.Node, kong.Must(new(process.WorkerSettings)).Model.Node)
	for _, span := range manualtest.Spans(t) {
		if strings.HasPrefix(span.Text, "--") {
			requireFlags(t, span.Page, span.Text, all...)
		} else if _, line, ok := strings.Cut(strings.ReplaceAll(" "+span.Text, "(", " "), " stride "); !ok {
			continue
		} else if command := namedCommand(stride, line); command == nil {
			t.Errorf("%s: there is no %s", span.Page, span.Text)
		} else {
			requireFlags(t, span.Page, line, command)
		}
	}
}

func TestTheTablesOfCommandsAreRightAndComplete(t *testing.T) {
	const page = "docs/cli.md"
	stride, listed := kong.Must(new(root)).Model.Node, map[*kong.Node]bool{}
	for _, table := range regexp.MustCompile(`(?m)^\| Command \|.*\n.*\n((?:\|.*\n)+)`).FindAllStringSubmatch(manualtest.Read(t, page), -1) {
		for row := range strings.Lines(table[1]) {
			cell, _, _ := strings.Cut(strings.TrimPrefix(row, "| "), " | ")
			var commands []*kong.Node
			for line := range strings.SplitSeq(cell, ", ") {
				command := namedCommand(stride, strings.Trim(line, "`"))
				if command == nil {
					t.Fatalf("%s: there is no command %s", page, line)
				}
				commands = append(commands, command)
				listed[command], listed[command.Parent] = true, true
			}
			requireFlags(t, page, row, commands...)
		}
	}
	for _, command := range stride.Children {
		if !listed[command] {
			t.Errorf("%s lacks %s", page, command.Name)
		}
	}
}
