// Package cli is the `stride` command. A command is a field of root, whose type
// has a Run method that asks for what it needs: a context, the *terminal, the
// *remote API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type root struct {
	JSON       bool `help:"Print JSON, as the API gives it."`
	connection `embed:"" group:"For commands that call a scheduler:"`

	Demo demoCommand `cmd:"" group:"Try it:" help:"Watch two purchases run. Needs nothing else, and keeps nothing."`
	Dev  devCommand  `cmd:"" group:"Try it:" help:"Run a scheduler and a worker, with data in ./.stride."`
	Run  runCommand  `cmd:"" group:"Try it:" help:"Run a workflow in this process, with no Redis."`

	Completion completionCommand `cmd:"" group:"Try it:" help:"Print the script that makes a shell complete these commands."`
	Version    versionCommand    `cmd:"" group:"Try it:" help:"Print the version."`

	Validate  validateCommand  `cmd:"" group:"Workflows:" help:"Check definitions, with no server."`
	Graph     graphCommand     `cmd:"" group:"Workflows:" help:"Draw a definition, in Mermaid or DOT."`
	Schema    schemaCommand    `cmd:"" group:"Workflows:" help:"Print the JSON Schema of definitions, for editors."`
	Publish   publishCommand   `cmd:"" group:"Workflows:" help:"Make definitions the ones that new runs use."`
	Workflows workflowsCommand `cmd:"" group:"Workflows:" help:"List published workflows."`

	Start  startCommand  `cmd:"" group:"Runs:" help:"Start a run."`
	Runs   runsCommand   `cmd:"" group:"Runs:" help:"List runs, newest first."`
	Show   showCommand   `cmd:"" group:"Runs:" help:"Show where a run stands."`
	Watch  watchCommand  `cmd:"" group:"Runs:" help:"Print a run's events as they happen, until it has ended."`
	Signal signalCommand `cmd:"" group:"Runs:" help:"Send a signal to a run."`
	Cancel cancelCommand `cmd:"" group:"Runs:" help:"Cancel a run, or all that match a filter."`

	Incidents incidentsCommand `cmd:"" group:"Mending:" help:"Count open incidents by cause, largest group first."`
	Retry     retryCommand     `cmd:"" group:"Mending:" help:"Try again what incidents block, in one run or many."`
	Skip      skipCommand      `cmd:"" group:"Mending:" help:"Go on past the node that an incident blocks, in one run or many."`
	Batch     batchCommand     `cmd:"" group:"Mending:" help:"List, follow or stop commands on many runs."`

	Pause  pauseCommand  `cmd:"" group:"Debugging:" help:"Keep one run or many from starting more nodes."`
	Step   stepCommand   `cmd:"" group:"Debugging:" help:"Let a paused run take one superstep, and print it."`
	Resume resumeCommand `cmd:"" group:"Debugging:" help:"End a pause."`
	Fork   forkCommand   `cmd:"" group:"Debugging:" help:"Start a new run from a past superstep of another."`

	Inbox    inboxCommand    `cmd:"" group:"Approvals:" help:"List the approvals that wait for you, or another of your boxes."`
	Approval approvalCommand `cmd:"" group:"Approvals:" help:"Show an approval, with its seats and votes."`
	Approve  voteCommand     `cmd:"" group:"Approvals:" help:"Approve one request or several."`
	Reject   voteCommand     `cmd:"" group:"Approvals:" help:"Reject one request or several."`
	Return   returnCommand   `cmd:"" group:"Approvals:" help:"Send a request back, to its requester or an earlier node."`
	Resubmit resubmitCommand `cmd:"" group:"Approvals:" help:"Send your returned request in again."`
	Withdraw withdrawCommand `cmd:"" group:"Approvals:" help:"Take back your request before it is decided."`

	Claim        claimCommand        `cmd:"" group:"Who decides:" help:"Take your group's seat, so that no other member does."`
	Release      claimCommand        `cmd:"" group:"Who decides:" help:"Give a claimed seat back."`
	Transfer     passCommand         `cmd:"" group:"Who decides:" help:"Have someone else decide in your place."`
	Delegate     passCommand         `cmd:"" group:"Who decides:" help:"Ask for an opinion; the seat then comes back to you."`
	AddSigner    addSignerCommand    `cmd:"" group:"Who decides:" help:"Have someone else sign as well."`
	RemoveSigner removeSignerCommand `cmd:"" group:"Who decides:" help:"Remove a signer who has not acted."`
	Away         awayCommand         `cmd:"" group:"Who decides:" help:"Set, show or clear an out-of-office proxy."`
	Handover     handoverCommand     `cmd:"" group:"Who decides:" help:"Give all of a leaver's seats to someone else."`

	Breakers breakersCommand `cmd:"" group:"Dependencies:" help:"List circuit breakers, or force one open or shut."`
	Doctor   doctorCommand   `cmd:"" group:"Dependencies:" help:"Check Redis, clocks and workers, and say how to mend what is wrong."`

	Token   tokenCommand   `cmd:"" group:"Access:" help:"Create, list or revoke tokens."`
	Console consoleCommand `cmd:"" group:"Access:" help:"Print a link that logs a browser in to the web console, once."`
	Whoami  whoamiCommand  `cmd:"" group:"Access:" help:"Say who the scheduler takes you for."`
}

const (
	exitFailure = 1
	exitUsage   = 2
)

// Main runs one command, and returns its exit code. It exits the process itself
// after printing help.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var flags root
	t := &terminal{in: stdin, out: &stickyWriter{to: stdout}, errors: stderr}
	parser := kong.Must(&flags, kong.Name("stride"), kong.Writers(stdout, stderr),
		kong.Description("Durable workflows with human approvals. New here? Try `stride demo`."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(t, &flags.connection),
		kong.BindToProvider(flags.remote))
	completeIfAsked(parser)
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		t.report(fmt.Errorf("%w\nAdd --help to see what a command takes", err))
		return exitUsage
	}
	t.json = flags.JSON
	if err := errors.Join(command.Run(), t.out.err); err != nil {
		if problem, ok := errors.AsType[*refusal](err); ok {
			t.emit(problem.raw)
		}
		t.report(err)
		return exitFailure
	}
	return 0
}

// mayBeEmpty are the flags that lose nothing by it.
var mayBeEmpty = []string{"comment", "cursor", "groups"}

// BeforeApply is called by kong. It refuses an empty argument or flag, which is
// most likely an unset shell variable. Taken as left out, it would widen a filter,
// drop the ID that makes a command safe to repeat, or start a run for no one.
func (*root) BeforeApply(command *kong.Context) error {
	for _, step := range command.Path {
		switch {
		case step.Positional != nil && isBlank(command.Value(step)):
			return fmt.Errorf("<%s> is empty", step.Positional.Name)
		case step.Flag != nil && !slices.Contains(mayBeEmpty, step.Flag.Name) && isBlank(command.Value(step)):
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", step.Flag.Name)
		}
	}
	return nil
}

func isBlank(value reflect.Value) bool {
	texts, _ := value.Interface().([]string)
	if value.Kind() == reflect.String {
		texts = []string{value.String()}
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" })
}
