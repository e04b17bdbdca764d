package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/flow"
)

// decision is the body of an act on an approval.
type decision struct {
	acting
	Data     json.RawMessage `json:"data,omitempty"`
	To       string          `json:"to,omitempty"`
	Node     string          `json:"node,omitempty"`
	Position string          `json:"position,omitempty"`
}

// acting holds the flags that every act takes.
type acting struct {
	Comment string `json:"comment,omitempty" placeholder:"TEXT" help:"Why, for the audit trail."`
	Seat    int    `json:"seat,omitempty" placeholder:"N" help:"Which seat, as stride approval lists them."`
	For     string `json:"for,omitempty" placeholder:"NAME" help:"Whose seat, if you are the proxy of several people."`
}

const sayWhoDecides = "Say who decides with --as NAME, and for a group's approval add --groups GROUP"

func decide(ctx context.Context, api *remote, id string, verdict flow.Verdict, d decision) (answer[flow.ApprovalTask], error) {
	approval, err := post[flow.ApprovalTask](ctx, api, route(nil, "approvals", id, string(verdict)), d)
	if problem, ok := errors.AsType[*refusal](err); ok && problem.Status == http.StatusForbidden && len(api.actor.Groups) == 0 {
		if me, err := api.me(ctx); err == nil && (me.value.Role == flow.RoleAdmin || me.value.Role == flow.RoleService) {
			problem.fix = sayWhoDecides
		}
	}
	return approval, withFix(err, whereIDsAre, http.StatusNotFound)
}

func (d decision) send(ctx context.Context, t *terminal, api *remote, id string, verdict flow.Verdict) error {
	approval, err := decide(ctx, api, id, verdict, d)
	if err != nil {
		return err
	}
	t.emit(approval.raw)
	a := &approval.value
	if a.Status == flow.ApprovalOpen {
		t.say("Done. Approval %s is still open: %s", a.ID, a.Title)
		t.showSeats(a)
		return nil
	}
	t.say("Approval %s is %s: %s", a.ID, a.Status, a.Title)
	t.say("To see what follows: stride show %s", shellWord(a.Run))
	return nil
}

// namedVerdict serves the commands that share a type, and are named as their verdict.
func namedVerdict(command *kong.Context) flow.Verdict { return flow.Verdict(command.Selected().Name) }

// voteCommand is approve and reject.
type voteCommand struct {
	IDs    []string `arg:"" name:"id" sep:"none" help:"The approval's ID, as inbox lists it. Several are decided each on its own."`
	acting `embed:""`
	Data   string `placeholder:"JSON" help:"What the workflow sees as result.data: JSON, @FILE or -."`
}

// Validate is called by kong.
func (c *voteCommand) Validate() error {
	if len(c.IDs) > 1 && (c.Data != "" || c.Seat != 0 || c.For != "") {
		return errors.New("--data, --seat and --for go with only one ID")
	}
	return nil
}

func (c *voteCommand) Run(ctx context.Context, t *terminal, api *remote, command *kong.Context) error {
	verdict := namedVerdict(command)
	if len(c.IDs) > 1 {
		return sendBatch(ctx, t, api, route(nil, "approvals", "batch"), verdict, struct {
			Decision flow.Verdict `json:"decision"`
			IDs      []string     `json:"ids"`
			Comment  string       `json:"comment,omitempty"`
		}{verdict, c.IDs, c.Comment})
	}
	data, err := t.readJSON("--data", c.Data)
	if err != nil {
		return err
	}
	return decision{acting: c.acting, Data: data}.send(ctx, t, api, c.IDs[0], verdict)
}

type outcome struct {
	ID, Detail string
	Status     int
}

// sendBatch prints what came of each item, and fails if any was refused.
func sendBatch[Body any](ctx context.Context, t *terminal, api *remote, path string, verdict flow.Verdict, body Body) error {
	batch, err := post[flow.Page[outcome]](ctx, api, path, body)
	if err != nil {
		return err
	}
	t.emit(batch.raw)
	rows, refused := [][]string{}, 0
	for _, item := range batch.value.Items {
		result := pastTense[verdict]
		if item.Status != http.StatusOK {
			result, refused = "refused: "+item.Detail, refused+1
		}
		rows = append(rows, []string{item.ID, result})
	}
	if t.table("", rows...); len(rows) == 0 {
		t.say("No approval was waiting.")
	}
	if refused > 0 {
		return fmt.Errorf("%d of %d were refused; the rest stand", refused, len(rows))
	}
	return nil
}

// onApproval is what the commands that act on one approval share.
type onApproval struct {
	ID     string `arg:"" name:"id" help:"The approval's ID, as inbox lists it."`
	acting `embed:""`
}

// claimCommand is claim and release.
type claimCommand struct {
	onApproval `embed:""`
}

func (c *claimCommand) Run(ctx context.Context, t *terminal, api *remote, command *kong.Context) error {
	return decision{acting: c.acting}.send(ctx, t, api, c.ID, namedVerdict(command))
}

type returnCommand struct {
	onApproval `embed:""`
	Node       string `placeholder:"NODE" help:"A node that the run has passed, or requester. By default on_return, or else the requester."`
}

func (c *returnCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return decision{acting: c.acting, Node: c.Node}.send(ctx, t, api, c.ID, flow.Return)
}

// passCommand is transfer and delegate.
type passCommand struct {
	onApproval `embed:""`
	To         string `required:"" placeholder:"NAME" help:"A person. A transfer also takes group:NAME."`
}

func (c *passCommand) Run(ctx context.Context, t *terminal, api *remote, command *kong.Context) error {
	return decision{acting: c.acting, To: c.To}.send(ctx, t, api, c.ID, namedVerdict(command))
}

type addSignerCommand struct {
	onApproval `embed:""`
	To         string `required:"" placeholder:"NAME" help:"A person, or group:NAME."`
	Position   string `enum:"before,beside,after" default:"beside" help:"One of before, beside and after your own seat."`
}

func (c *addSignerCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return decision{acting: c.acting, To: c.To, Position: c.Position}.send(ctx, t, api, c.ID, flow.Add)
}

type removeSignerCommand struct {
	onApproval `embed:""`
	To         string `placeholder:"NAME" help:"Whose seat to remove, in place of --seat."`
}

func (c *removeSignerCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return decision{acting: c.acting, To: c.To}.send(ctx, t, api, c.ID, flow.Remove)
}
