package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/stride/stride/flow"
)

type inboxCommand struct {
	Box    string `enum:"waiting,decided,copied,started" default:"waiting" help:"One of waiting (for you), decided (by you), copied (to you) and started (by you)."`
	Of     string `name:"run" placeholder:"RUN" help:"Only the open approvals of this run."`
	paging `embed:""`
}

func (c *inboxCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	list := listing[flow.ApprovalTask]{
		paging: c.paging, name: "approvals", query: url.Values{"run": {c.Of}, "box": {c.Box}},
		none:    phrase("No open approvals", labelled("for", api.actor.Name)) + ".",
		heading: []string{"APPROVAL", "FROM", "FOR", "SINCE", "TITLE"},
	}
	standing := func(a *flow.ApprovalTask) string { return strings.Join(a.Assignees, ", ") }
	switch {
	case c.Box == "started" && c.Of == "":
		me, err := api.nameOr(ctx, "")
		if err != nil {
			return err
		}
		return (&runsCommand{Starter: me, paging: c.paging}).Run(ctx, t, api)
	case c.Box != "waiting":
		list.none, list.heading[2] = "No "+c.Box+" approvals.", "STATUS"
		standing = func(a *flow.ApprovalTask) string { return string(a.Status) }
	}
	list.row = func(a flow.ApprovalTask) []string {
		return []string{a.ID, cmp.Or(a.Starter, "-"), standing(&a), localTime(a.RequestedAt), describeRequest(&a.Request)}
	}
	return list.print(ctx, t, api)
}

const whereIDsAre = "`stride inbox` lists the open approvals and their IDs"

type approvalCommand struct {
	ID string `arg:"" name:"id" help:"The approval's ID, as inbox lists it."`
}

func (c *approvalCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	approval, err := get[flow.ApprovalTask](ctx, api, route(nil, "approvals", c.ID))
	if err != nil {
		return withFix(err, whereIDsAre, http.StatusNotFound)
	}
	t.emit(approval.raw)
	t.table("", approvalFacts(&approval.value)...)
	t.showSeats(&approval.value)
	var votes [][]string
	for _, v := range approval.value.Votes {
		votes = append(votes, []string{localTime(v.At), joinFilled([]string{describeVote(&v), labelled("data", string(v.Data))}, ", ")})
	}
	t.section("Votes", votes...)
	return nil
}

func approvalFacts(a *flow.ApprovalTask) [][]string {
	facts := [][]string{
		{"Approval", a.ID},
		{"Title", a.Title},
		{"Status", string(a.Status)},
		{"Run", a.Run + ", at " + a.Node + " of " + a.Workflow},
		{"Requested", phrase(localTime(a.RequestedAt), labelled("by", a.Starter))},
		{"Rule", phrase(string(a.Rule), counted("of", a.Quorum))},
		{"With", string(a.With)},
		{"Form", string(a.Form)},
		{"Copied", strings.Join(a.CC, ", ")},
	}
	if a.Status == flow.ApprovalOpen {
		facts = append(facts, []string{"Waiting for", strings.Join(a.Assignees, ", ")}, []string{"Deadline", optionalTime(a.Deadline)})
		for _, rung := range a.Escalations {
			facts = append(facts, []string{"Escalates", localTime(rung.At) + " to " + strings.Join(rung.Assignees, ", ")})
		}
	}
	return slices.DeleteFunc(facts, lacksValue)
}

func (t *terminal) showSeats(a *flow.ApprovalTask) {
	var rows [][]string
	for _, seat := range a.Seats {
		holder := labelled("claimed by", seat.Holder)
		if len(seat.Delegators) > 0 {
			holder = "with " + seat.Holder + " for an opinion, from " + strings.Join(seat.Delegators, ", ")
		}
		notes := []string{holder, labelled("added by", seat.AddedBy), counted("part of seat", seat.PartOf)}
		rows = append(rows, []string{strconv.Itoa(seat.ID), seat.Assignee, string(seat.Status), joinFilled(notes, ", ")})
	}
	t.section("Seats", rows...)
}
