package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

type decisions struct {
	Decision flow.Verdict `json:"decision" enum:"approve,reject"`
	IDs      []string     `json:"ids" nullable:"false" maxItems:"1000"`
	Comment  string       `json:"comment,omitempty"`
}

type outcomes struct {
	Items []outcome `json:"items" nullable:"false"`
}

type outcome struct {
	ID     string `json:"id"`
	Status int    `json:"status" doc:"The HTTP status that a call for this approval alone would have had."`
	Detail string `json:"detail,omitempty" doc:"The cause of a refusal."`
}

func (c *call) decideBatch(ctx context.Context, _ *struct{}) (*answer[outcomes], error) {
	b, err := decode[decisions](c)
	switch {
	case err != nil:
		return nil, err
	case b.Decision != flow.Approve && b.Decision != flow.Reject:
		return nil, fmt.Errorf("%w decision %.40q: it must be approve or reject", flow.ErrInvalid, b.Decision)
	case b.IDs == nil:
		return nil, fmt.Errorf("%w body: ids is required: a list of approvals", flow.ErrInvalid)
	}
	results, err := c.client.DecideAll(ctx, b.IDs, b.Decision, flow.Decision{Actor: c.actor(), Comment: b.Comment})
	return ok(c.outcomes(ctx, results), err)
}

// outcomes answers and logs each refused item as a call of its own would be.
func (c *call) outcomes(ctx context.Context, results []client.Outcome) outcomes {
	items := make([]outcome, len(results))
	for i, result := range results {
		if items[i] = (outcome{ID: result.ID, Status: http.StatusOK}); result.Err != nil {
			p := c.api.problemOf(ctx, c.request.Pattern, cmp.Or(c.seesApproval(ctx, result.ID), result.Err))
			items[i].Status, items[i].Detail = p.Status, p.Detail
			c.logCall(ctx, p.Status, result.ID)
		}
	}
	return outcomes{items}
}
