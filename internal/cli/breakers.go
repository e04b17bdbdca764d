package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/flow"
)

// The commands that set a breaker are named after their modes.
type breakersCommand struct {
	List listBreakersCommand `cmd:"" default:"withargs" help:"List circuit breakers, with the calls that wait for each."`
	Open setBreakerCommand   `cmd:"" help:"Park all calls to a dependency."`
	Shut setBreakerCommand   `cmd:"" help:"Make calls to a dependency, however they go."`
	Auto setBreakerCommand   `cmd:"" help:"Let a breaker open and close by itself again."`
}

type listBreakersCommand struct {
	paging `embed:""`
}

func (c *listBreakersCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[flow.Breaker]{
		paging: c.paging, name: "breakers", query: url.Values{},
		none:    "No worker has a dependency yet.",
		heading: []string{"NAME", "STATE", "SINCE", "PARKED"},
		row: func(b flow.Breaker) []string {
			return []string{b.Name, string(b.State), cmp.Or(optionalTime(b.Since), "-"), strconv.Itoa(b.Parked)}
		},
	}.print(ctx, t, api)
}

type setBreakerCommand struct {
	Name string `arg:"" help:"The dependency."`
}

func (c *setBreakerCommand) Run(ctx context.Context, t *terminal, api *remote, command *kong.Context) error {
	body := map[string]string{"mode": command.Selected().Name}
	set, err := send[flow.Breaker](ctx, api, http.MethodPut, route(nil, "breakers", c.Name), body)
	if b := set.value; err == nil {
		t.emit(set.raw)
		t.say("The breaker of %s is %s, with %d parked.", b.Name, b.State, b.Parked)
	}
	return withFix(err, "`stride breakers` shows the names", http.StatusNotFound)
}
