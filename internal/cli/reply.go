package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

// reply holds the flags that answer what a saved run waits for.
type reply struct {
	Approve string `xor:"reply" placeholder:"ID" help:"Approve this approval, or that of this node, for the person in --as."`
	Reject  string `xor:"reply" placeholder:"ID" help:"Reject it."`
	Comment string `placeholder:"TEXT" help:"The decision's comment."`
	Data    string `placeholder:"JSON" help:"The decision's data: JSON, @FILE or -."`
	Signal  string `xor:"reply" placeholder:"NAME" help:"Send this signal to the run, or to the child that waits for it."`
	Body    string `placeholder:"JSON" help:"The signal's body: JSON, @FILE or -."`
	Retry   bool   `xor:"reply" help:"Try again what incidents block."`
}

func (r *reply) check(resuming bool) error {
	switch {
	case !resuming && *r != reply{}:
		return errors.New("an answer needs --resume FILE: first run with --save FILE, to see what is asked")
	case r.Approve+r.Reject == "" && (r.Comment != "" || r.Data != ""):
		return errors.New("--comment and --data need --approve or --reject")
	case r.Signal == "" && r.Body != "":
		return errors.New("--body needs --signal")
	}
	return nil
}

// prepare reads the reply's JSON before the run is touched, and returns what sends it.
func (r *reply) prepare(t *terminal, actor flow.Actor) (send func(context.Context, *inproc.Run) error, _ error) {
	data, badData := t.readJSON("--data", r.Data)
	body, badBody := t.readJSON("--body", r.Body)
	actor.Name = cmp.Or(actor.Name, "admin") // as the API names a token that acts for no one
	return func(ctx context.Context, run *inproc.Run) error {
		switch {
		case r.Approve+r.Reject != "":
			return r.decide(ctx, run, flow.Decision{Actor: actor, Comment: r.Comment, Data: data})
		case r.Signal != "":
			return r.signal(ctx, run, body, actor.Name)
		case r.Retry:
			return retryBlocked(ctx, run, actor.Name)
		}
		return nil
	}, cmp.Or(badData, badBody)
}

func (r *reply) decide(ctx context.Context, run *inproc.Run, d flow.Decision) error {
	id := r.Approve + r.Reject
	ofNode := slices.DeleteFunc(run.Requests(), func(q inproc.Request) bool { return q.Kind != flow.WaitApproval || q.Node != id })
	if len(ofNode) > 1 {
		return fmt.Errorf("node %q has %d open approvals: name one by its ID, such as %s", id, len(ofNode), safe(ofNode[0].ID))
	} else if len(ofNode) == 1 {
		id = ofNode[0].ID
	}
	send := run.Approve
	if r.Reject != "" {
		send = run.Reject
	}
	err := send(ctx, id, d)
	if errors.Is(err, flow.ErrForbidden) && len(d.Actor.Groups) == 0 {
		return fmt.Errorf("%w\n%s", err, sayWhoDecides)
	}
	return err
}

// signal goes to the first run that waits for it, or else is kept by the root.
func (r *reply) signal(ctx context.Context, root *inproc.Run, body json.RawMessage, actor string) (err error) {
	run, requests := root, root.Requests()
	if i := slices.IndexFunc(requests, func(q inproc.Request) bool { return q.Signal == r.Signal }); i >= 0 {
		if run, err = handleOf(root, requests[i].Run); err != nil {
			return err
		}
	}
	return run.Signal(ctx, r.Signal, inproc.Signalling{Body: body, Actor: actor})
}

func retryBlocked(ctx context.Context, root *inproc.Run, actor string) error {
	family := localFamily(root)
	if !slices.ContainsFunc(family, isBlocked) {
		return errors.New("--retry: no incident is open")
	}
	for _, member := range family {
		run, err := handleOf(root, member.ID)
		if err == nil && isBlocked(member) {
			err = run.Retry(ctx, inproc.Retrying{Actor: actor})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func handleOf(root *inproc.Run, id string) (*inproc.Run, error) {
	if id == root.ID() {
		return root, nil
	}
	return root.Child(id)
}

func (t *terminal) suggestReplies(requests []inproc.Request, blocked bool, file *saveFile) {
	if file == nil {
		t.say("")
		t.say("This run is not kept. To go on with one later, start it with --save FILE.")
		return
	}
	var rows [][]string
	resume := "--resume " + shellWord(file.path)
	for _, q := range requests[:min(len(requests), shownChildren)] {
		if a := q.Approval; a != nil {
			rows = append(rows, []string{resume + " --approve " + shellWord(q.ID) + " --as NAME", "for " + strings.Join(a.Assignees, ", ") + ": " + describeRequest(&a.Request)})
		} else {
			rows = append(rows, []string{resume + " --signal " + shellWord(q.Signal)})
		}
	}
	if blocked {
		rows = append(rows, []string{resume + " --retry", "once the cause is mended"})
	}
	t.section("To go on, run the same files with", slices.CompactFunc(rows, slices.Equal)...)
}
