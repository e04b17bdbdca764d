package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/tasks/httpaction"
)

// runCommand runs a workflow in this process.
type runCommand struct {
	Files    []string `arg:"" name:"file" help:"A definition, and then those of its child workflows."`
	Input    string   `xor:"input" placeholder:"JSON" help:"The run's input: a JSON object, @FILE, or - for standard input."`
	ID       string   `xor:"id" placeholder:"ID" help:"Name the run. The same ID and input give the same idempotency keys."`
	Mode     string   `enum:"offthread,lockstep,concurrent" default:"offthread" help:"One of offthread, lockstep (the same order of events every time) and concurrent."`
	Endpoint []string `sep:"none" placeholder:"NAME=URL" help:"Base URL behind an http action's endpoint, as for a worker; repeatable ($STRIDE_ENDPOINT_<NAME>)."`
	Save     string   `placeholder:"FILE" help:"Keep the run's events in this new file when it stops, also after Ctrl-C."`
	Resume   string   `xor:"input,id" placeholder:"FILE" help:"Go on with a saved run. The file is updated, unless --save names another."`
	reply    `embed:"" group:"With --resume:"`
}

// Validate is called by kong.
func (c *runCommand) Validate() error { return c.check(c.Resume != "") }

func (c *runCommand) Run(ctx context.Context, t *terminal, flags *connection) error {
	actor, err := flags.actor()
	if err != nil {
		return err
	}
	workflow, err := c.bind(t)
	if err != nil {
		return err
	}
	input, badInput := t.readJSON("--input", c.Input) // while Ctrl-C still ends a wait for standard input
	send, err := c.prepare(t, actor)
	if err = cmp.Or(badInput, err); err != nil {
		return err
	}
	file, err := reserveSaveFile(c.Save, c.Resume)
	if err != nil {
		return err
	}
	defer file.release()
	signal.Ignore(syscall.SIGPIPE) // `| head` must not kill a run between a call and its saving
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C exits at once
	run, err := c.begin(ctx, workflow, input, actor.Name)
	if err != nil {
		return err
	}
	if err = send(ctx, run); err == nil {
		err = t.followLocal(ctx, run)
	}
	run.Close()
	if err = errors.Join(err, file.save(run)); err != nil {
		return err
	}
	return t.showLocal(run, file)
}

func (c *runCommand) bind(t *terminal) (*inproc.Workflow, error) {
	workflows, err := parseEach(flow.ParseFile, c.Files, "nothing was run")
	if err != nil {
		return nil, err
	}
	worker, err := (&process.Worker{Endpoint: c.Endpoint}).Config("", process.Engine{}, nil)
	if err != nil {
		return nil, err
	}
	http, err := httpaction.New(worker.Endpoints)
	if err != nil {
		return nil, err
	}
	workflow, err := inproc.Bind(workflows[0], inproc.Config{Actions: []tasks.Handler{http, t.printNotifications()}, Children: workflows[1:]})
	if errors.Is(err, flow.ErrNotFound) {
		err = fmt.Errorf("%w\n`stride run` offers only echo and http. Run Go actions with package flow/inproc, or on a worker of your own", err)
	}
	return workflow, err
}

func (c *runCommand) begin(ctx context.Context, workflow *inproc.Workflow, input json.RawMessage, starter string) (*inproc.Run, error) {
	mode := inproc.Mode(c.Mode)
	if c.Resume == "" {
		return mode.RunStreaming(ctx, workflow, input, inproc.WithID(c.ID), inproc.WithStarter(starter))
	}
	var run *inproc.Run
	saved, err := os.ReadFile(c.Resume)
	if err == nil {
		run, err = mode.ResumeStreaming(ctx, workflow, saved)
	}
	if err != nil {
		return nil, fmt.Errorf("--resume %s: %w", c.Resume, err)
	}
	return run, nil
}

func (t *terminal) followLocal(ctx context.Context, run *inproc.Run) error {
	events := feed{terminal: t}
	defer events.close()
	for e, err := range run.WatchUntilWait(ctx) {
		if err != nil {
			return fmt.Errorf("the run was stopped: %w", cmp.Or(context.Cause(ctx), err))
		}
		events.print(&e)
	}
	return nil
}

func (t *terminal) showLocal(run *inproc.Run, file *saveFile) error {
	family := localFamily(run)
	state := family[0]
	document, err := jsonx.Marshal(state)
	if err != nil {
		return err
	}
	t.emit(document)
	t.say("")
	t.showRun(family)
	if !state.Status.Final() {
		t.suggestReplies(run.Requests(), slices.ContainsFunc(family, isBlocked), file)
	}
	return failUnlessAllSound(family)
}

func localFamily(root *inproc.Run) []*flow.Run {
	read := runReader(func(id string) (*flow.Run, error) {
		if child, err := root.Child(id); err == nil {
			return new(child.State()), nil
		}
		return nil, nil
	})
	family, _ := read.family(new(root.State()), math.MaxInt) // read gives no error
	return family
}
