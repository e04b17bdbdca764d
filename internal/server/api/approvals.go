package api

import (
	"context"
	"encoding/json"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

func (a *API) addApprovals() {
	route(a, get("/v1/approvals", "list-approvals", "List approvals, newest first"), (*call).listApprovals)
	route(a, get("/v1/approvals/{id}", "get-approval", "Get an approval, open or settled"), (*call).getApproval)
	addAct[voting](a, flow.Approve, "Approve")
	addAct[voting](a, flow.Reject, "Reject")
	addAct[returning](a, flow.Return, "Send the run back")
	addAct[passing](a, flow.Transfer, "Have someone else decide in one's place")
	addAct[passing](a, flow.Delegate, "Ask for an opinion, after which the seat comes back")
	addAct[Acting](a, flow.Claim, "Take a group's seat")
	addAct[Acting](a, flow.Release, "Give a claimed seat back")
	addAct[adding](a, flow.Add, "Add a signer")
	addAct[removing](a, flow.Remove, "Remove a signer who has not acted")
	route(a, withBody(post[decisions](a, "/v1/approvals/batch", "decide-batch", "Approve or reject many, each on its own")), (*call).decideBatch)
	route(a, post[cancellation](a, "/v1/runs/{id}/withdraw", "withdraw-run", "Withdraw a request that is still to be decided"), (*call).withdrawRun)
	route(a, post[resubmitting](a, "/v1/runs/{id}/resubmit", "resubmit-run", "Open a new round of a returned run"), (*call).resubmitRun)
}

type approvalsQuery struct {
	Run  string     `query:"run"`
	Box  client.Box `query:"box" doc:"One of waiting (the default), decided and copied."`
	Mine bool       `query:"mine" doc:"Has waiting hold only what waits for the token's own name and groups, also if it is no approver's."`
	Paging
}

func (c *call) listApprovals(ctx context.Context, in *approvalsQuery) (*answer[flow.Page[flow.ApprovalTask]], error) {
	if err := c.seesRun(ctx, in.Run); err != nil {
		return nil, err
	}
	filter := client.ApprovalFilter{Run: in.Run, Box: in.Box, Actor: c.actor(), Paging: client.Paging(in.Paging)}
	if c.person == "" && !in.Mine && (in.Box == "" || in.Box == client.Waiting) {
		filter.Actor = flow.Actor{} // everyone's
	}
	return ok(c.client.Approvals(ctx, filter))
}

type approvalID struct {
	ID string `path:"id" doc:"The approval's ID."`
}

func (c *call) getApproval(ctx context.Context, in *approvalID) (*answer[flow.ApprovalTask], error) {
	return ok(c.client.Approval(ctx, in.ID))
}

// addAct adds the route of a verdict, whose body is a T.
func addAct[T interface{ decision() flow.Decision }](a *API, verdict flow.Verdict, summary string) {
	op := post[T](a, "/v1/approvals/{id}/"+string(verdict), string(verdict), summary)
	route(a, op, func(c *call, ctx context.Context, in *approvalID) (*answer[flow.ApprovalTask], error) {
		body, err := decode[T](c)
		if err != nil {
			return nil, err
		}
		d := body.decision()
		d.Actor = c.actor()
		if err := c.client.Decide(ctx, in.ID, verdict, d); err != nil {
			return nil, err
		}
		return c.getApproval(ctx, in)
	})
}

// Acting is what every act on an approval takes.
type Acting struct {
	Comment string `json:"comment,omitempty"`
	Seat    int    `json:"seat,omitempty" doc:"The ID of the seat, if the caller could fill several."`
	For     string `json:"for,omitempty" doc:"Whose seat, if the caller is the proxy of several people."`
}

func (b Acting) decision() flow.Decision { return b.complete(flow.Decision{}) }

func (b Acting) complete(d flow.Decision) flow.Decision {
	d.Comment, d.Seat, d.For = b.Comment, b.Seat, b.For
	return d
}

type voting struct {
	Acting
	Data json.RawMessage `json:"data,omitempty" doc:"Checked against the node's form. The node sees it as result.data."`
}

func (b voting) decision() flow.Decision { return b.complete(flow.Decision{Data: b.Data}) }

type returning struct {
	Acting
	Node string `json:"node,omitempty" doc:"A node that the run has passed, or requester. By default on_return, or else the requester."`
}

func (b returning) decision() flow.Decision { return b.complete(flow.Decision{Node: b.Node}) }

type passing struct {
	Acting
	To string `json:"to" doc:"A person's name, or user:x. A transfer also takes group:y."`
}

func (b passing) decision() flow.Decision { return b.complete(flow.Decision{To: b.To}) }

type adding struct {
	Acting
	To       string        `json:"to" doc:"A person's name, user:x or group:y."`
	Position flow.Position `json:"position,omitempty" enum:"before,beside,after" doc:"By default, beside."`
}

func (b adding) decision() flow.Decision {
	return b.complete(flow.Decision{To: b.To, Position: b.Position})
}

type removing struct {
	Acting
	To string `json:"to,omitempty" doc:"Whose seat to remove, in place of seat."`
}

func (b removing) decision() flow.Decision { return b.complete(flow.Decision{To: b.To}) }

func (c *call) withdrawRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[cancellation](c)
	if err != nil {
		return nil, err
	}
	return ok(c.client.Withdraw(ctx, in.ID, client.Withdrawing{Actor: c.actor(), Comment: how.Comment}))
}

type resubmitting struct {
	Input   json.RawMessage `json:"input,omitempty" doc:"An object of the input's properties that change."`
	Comment string          `json:"comment,omitempty"`
}

func (c *call) resubmitRun(ctx context.Context, in *RunID) (*answer[flow.Run], error) {
	how, err := decode[resubmitting](c)
	if err != nil {
		return nil, err
	}
	return ok(c.resubmit(ctx, in.ID, how))
}
