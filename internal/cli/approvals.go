package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/stride/stride/flow"
)

type inboxCommand struct {
	Of     string `name:"run" placeholder:"RUN" help:"Only the approvals of this run."`
	paging `embed:""`
}

func (c *inboxCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[flow.ApprovalTask]{
		paging: c.paging, name: "approvals", query: url.Values{"run": {c.Of}},
		none:    phrase("No open approvals", labelled("for", api.actor.Name)) + ".",
		heading: []string{"APPROVAL", "FROM", "FOR", "SINCE", "TITLE"},
		row: func(a flow.ApprovalTask) []string {
			return []string{a.ID, cmp.Or(a.Starter, "-"), strings.Join(a.Assignees, ", "), localTime(a.RequestedAt), describeRequest(&a.Request)}
		},
	}.print(ctx, t, api)
}

// decisionFlags are what approve and reject take.
type decisionFlags struct {
	ID      string  `arg:"" name:"id" help:"The approval's ID, as inbox lists it."`
	Comment string  `placeholder:"TEXT" help:"Why, for the audit trail."`
	Data    *string `placeholder:"JSON" help:"What the workflow sees as result.data: JSON, @FILE or -."`
}

type approveCommand struct {
	decisionFlags `embed:""`
}

func (c *approveCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return c.send(ctx, t, api, flow.Approve)
}

type rejectCommand struct {
	decisionFlags `embed:""`
}

func (c *rejectCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return c.send(ctx, t, api, flow.Reject)
}

func (f *decisionFlags) send(ctx context.Context, t *terminal, api *remote, verdict flow.Verdict) error {
	data, err := t.readJSON("--data", f.Data)
	if err != nil {
		return err
	}
	approval, err := decide(ctx, api, f.ID, verdict, decision{f.Comment, data})
	if err != nil {
		return err
	}
	t.emit(approval.raw)
	t.say("Approval %s is %s: %s", approval.value.ID, approval.value.Status, approval.value.Title)
	t.say("To see what follows: stride show %s", shellWord(approval.value.Run))
	return nil
}

type decision struct {
	Comment string          `json:"comment,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

const sayWhoDecides = "Say who decides with --as NAME, and for a group's approval add --groups GROUP"

func decide(ctx context.Context, api *remote, id string, verdict flow.Verdict, d decision) (answer[flow.ApprovalTask], error) {
	approval, err := post[flow.ApprovalTask](ctx, api, route(nil, "approvals", id, string(verdict)), d)
	if len(api.actor.Groups) == 0 {
		err = withFix(err, sayWhoDecides, http.StatusForbidden)
	}
	return approval, withFix(err, "`stride inbox` lists the open approvals and their IDs", http.StatusNotFound)
}
