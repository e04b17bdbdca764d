package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/server/page"
)

// linkInPath takes slashes too, so that a mangled link gets a page.
const linkInPath = "{link...}"

// linkRole stands in the log for a caller who holds a link and no token.
const linkRole flow.Role = "link"

var formLimit = bodyLimit{1 << 20, "a form is limited to 1 MiB"}

func (a *API) addDecisionPage() {
	serve := func(w http.ResponseWriter, r *http.Request) {
		c, view := r.Context().Value(callKey{}).(*call), &page.Decision{}
		status := http.StatusOK
		if err := c.visit(r.Context(), view); err != nil {
			problem := a.problemOf(r.Context(), r.Pattern, err)
			status = problem.Status
			explain(view, err, problem)
		}
		view.Write(w, status)
	}
	a.router.HandleFunc("GET "+link.Path+linkInPath, serve)
	a.router.HandleFunc("POST "+link.Path+linkInPath, serve)
}

// visit fills the view with as much as the link's holder may see. Only a POST
// changes anything: mail scanners open links too.
func (c *call) visit(ctx context.Context, view *page.Decision) error {
	if c.client == nil {
		return unavailable()
	}
	token := c.request.PathValue("link")
	l, err := link.Open(ctx, &c.engine.Store.Auth, token)
	c.caller, c.subject = caller{token: flow.Token{ID: l.ID, Role: linkRole}, person: l.Actor.Name}, l.Approval
	if err != nil {
		return err
	}
	view.Person = l.Actor.Name
	if err := c.offer(ctx, l, view); err != nil || c.request.Method != http.MethodPost {
		return err
	}
	verdict, d, err := c.readVote(view.Form)
	if err != nil {
		return err
	}
	d.Actor = l.Actor
	err = link.Use(ctx, &c.engine.Store.Auth, token, func(link.Link) error { return c.client.Decide(ctx, l.Approval, verdict, d) })
	if errors.Is(err, flow.ErrInvalid) && verdict != flow.Approve {
		err = fmt.Errorf("%w. To %s without the details, clear them", err, verdict)
	}
	if err != nil {
		return err
	}
	view.Form, view.Recorded = nil, verdict
	view.Approval, _ = c.approvalOf(ctx, l) // the decision stands, even if this fails
	return nil
}

func (c *call) approvalOf(ctx context.Context, l link.Link) (*flow.ApprovalTask, error) {
	task, err := c.client.Approval(ctx, l.Approval)
	if err != nil {
		return nil, err
	}
	a, err := c.engine.Audience(ctx, task.Run, l.Actor)
	if err != nil {
		return nil, err
	}
	return new(a.Approval(task)), nil
}

var (
	errSettled = fmt.Errorf("%w: the approval is settled", flow.ErrConflict)
	errNoSeat  = fmt.Errorf("%w: the approval does not wait for this person", flow.ErrForbidden)
)

// offer gives the view its approval and, if the link's holder may decide now, a form.
func (c *call) offer(ctx context.Context, l link.Link, view *page.Decision) (err error) {
	if view.Approval, err = c.approvalOf(ctx, l); err != nil {
		return err
	}
	if view.Approval.Status != flow.ApprovalOpen {
		return errSettled
	}
	theirs, err := c.client.Approvals(ctx, client.ApprovalFilter{Run: view.Approval.Run, Actor: l.Actor})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(theirs.Items, func(a flow.ApprovalTask) bool { return a.ID == l.Approval }) {
		return errNoSeat
	}
	view.Form = page.NewForm(view.Approval.Form)
	return nil
}

func (c *call) readVote(form *page.Form) (flow.Verdict, flow.Decision, error) {
	body, err := c.read(formLimit)
	if err != nil {
		return "", flow.Decision{}, err
	}
	values, err := url.ParseQuery(string(body))
	if err != nil {
		return "", flow.Decision{}, refuse(http.StatusBadRequest, "the form cannot be read")
	}
	return form.Submit(values)
}

const useYourInbox = "If the request still waits for you, decide it from your Stride inbox, or with the link in a later mail."

// explain puts a refusal in words for someone who knows only the mail.
func explain(view *page.Decision, err error, problem *problemDetails) {
	say := func(heading, text string) { view.Form, view.Heading, view.Text = nil, heading, text }
	switch {
	case errors.Is(err, link.ErrBad):
		say("This link is not valid", "It may have been cut short. Open it from the mail again, or copy the whole of it.")
	case errors.Is(err, link.ErrExpired):
		say("This link has expired", useYourInbox)
	case errors.Is(err, link.ErrRevoked):
		say("This link has been revoked", "Ask your administrator for access.")
	case errors.Is(err, link.ErrUsed):
		say("This link has been used", "A link decides once, and nothing more has changed.")
	case errors.Is(err, errSettled):
		say("This request is already settled", "There is nothing left for you to do.")
	case errors.Is(err, errNoSeat):
		say("This request is not waiting for you", "You have decided already, or it is with someone else for now.")
	case problem.Status == http.StatusNotFound:
		say("This request no longer exists", "Its run has been removed.")
	case problem.Status == http.StatusConflict:
		say("Your decision came too late", strings.TrimPrefix(problem.Detail, flow.ErrConflict.Error()+": "))
	case problem.Status >= http.StatusInternalServerError:
		view.Heading, view.Text = "Stride cannot answer just now", "Try again in a moment. Nothing is decided twice."
	default:
		view.Heading, view.Text = "Your decision was not recorded", problem.Detail
	}
}
