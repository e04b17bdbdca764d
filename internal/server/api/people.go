package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

func (a *API) addPeople() {
	const proxyPath = "/v1/people/{name}/proxy"
	set := withBody(post[absence](a, proxyPath, "set-proxy", "Name who acts for a person while they are away"))
	set.Method = http.MethodPut
	route(a, set, (*call).setProxy)
	route(a, get(proxyPath, "get-proxy", "Get a person's proxy"), (*call).getProxy)
	route(a, deletion(proxyPath, "clear-proxy", "Remove a person's proxy, if they have one"), (*call).clearProxy)
	route(a, withBody(post[handover](a, "/v1/people/{name}/handover", "hand-over", "Give all of a person's seats to another")), (*call).handOver)
}

type personName struct {
	Name string `path:"name" doc:"The person's name."`
}

type absence struct {
	To    string `json:"to"`
	From  string `json:"from,omitempty" format:"date-time" doc:"By default, now."`
	Until string `json:"until" format:"date-time"`
}

func (c *call) setProxy(ctx context.Context, in *personName) (*answer[flow.Proxy], error) {
	away, badBody := decode[absence](c)
	from, badFrom := optionalTime("from", away.From)
	until, badUntil := optionalTime("until", away.Until)
	if err := cmp.Or(badBody, badFrom, badUntil); err != nil {
		return nil, err
	}
	return ok(c.client.SetProxy(ctx, flow.Proxy{Person: in.Name, To: away.To, From: from, Until: until}))
}

func optionalTime(field, text string) (at time.Time, err error) {
	if text == "" {
		return at, nil
	}
	if at, err = graph.ParseTime(text); err != nil {
		err = fmt.Errorf("%w %s: %w", flow.ErrInvalid, field, err)
	}
	return at, err
}

func (c *call) getProxy(ctx context.Context, in *personName) (*answer[flow.Proxy], error) {
	return ok(c.client.Proxy(ctx, in.Name))
}

func (c *call) clearProxy(ctx context.Context, in *personName) (*noContent, error) {
	return nil, c.client.ClearProxy(ctx, in.Name)
}

type handover struct {
	To      string `json:"to"`
	Comment string `json:"comment,omitempty"`
}

func (c *call) handOver(ctx context.Context, in *personName) (*answer[outcomes], error) {
	how, err := decode[handover](c)
	if err != nil {
		return nil, err
	}
	results, err := c.client.HandOver(ctx, in.Name, flow.Decision{Actor: c.actor(), To: how.To, Comment: how.Comment})
	return ok(c.outcomes(ctx, results), err)
}
