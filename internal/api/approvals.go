package api

import (
	"context"
	"encoding/json"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

func (a *API) addApprovals() {
	route(a, get("/v1/approvals", "list-approvals", "List open approvals, newest first"), (*call).listApprovals)
	route(a, get("/v1/approvals/{id}", "get-approval", "Get an approval, open or settled"), (*call).getApproval)
	route(a, post[decision](a, "/v1/approvals/{id}/approve", "approve", "Approve"), (*call).approve)
	route(a, post[decision](a, "/v1/approvals/{id}/reject", "reject", "Reject"), (*call).reject)
}

type approvalsQuery struct {
	Run string `query:"run"`
	Paging
}

func (c *call) listApprovals(ctx context.Context, in *approvalsQuery) (*answer[flow.Page[flow.ApprovalTask]], error) {
	return ok(c.client.Approvals(ctx, client.ApprovalFilter{Run: in.Run, Actor: c.inbox(), Paging: client.Paging(in.Paging)}))
}

type approvalID struct {
	ID string `path:"id" doc:"The approval's ID."`
}

func (c *call) getApproval(ctx context.Context, in *approvalID) (*answer[flow.ApprovalTask], error) {
	return ok(c.client.Approval(ctx, in.ID))
}

type decision struct {
	Comment string          `json:"comment,omitempty"`
	Data    json.RawMessage `json:"data,omitempty" doc:"Any JSON, which the node sees as result.data."`
}

func (c *call) approve(ctx context.Context, in *approvalID) (*answer[flow.ApprovalTask], error) {
	return c.decide(ctx, in.ID, c.client.Approve)
}

func (c *call) reject(ctx context.Context, in *approvalID) (*answer[flow.ApprovalTask], error) {
	return c.decide(ctx, in.ID, c.client.Reject)
}

func (c *call) decide(ctx context.Context, id string, send func(context.Context, string, flow.Decision) error) (*answer[flow.ApprovalTask], error) {
	d, err := decode[decision](c)
	if err != nil {
		return nil, err
	}
	if err := send(ctx, id, flow.Decision{Actor: c.actor(), Comment: d.Comment, Data: d.Data}); err != nil {
		return nil, err
	}
	return ok(c.client.Approval(ctx, id))
}
