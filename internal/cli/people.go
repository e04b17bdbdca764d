package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

type identity struct {
	Name, Token string
	Groups      []string
	Role        flow.Role
}

func (r *remote) me(ctx context.Context) (answer[identity], error) {
	return get[identity](ctx, r, route(nil, "me"))
}

// nameOr gives a name, or if that is empty the caller's.
func (r *remote) nameOr(ctx context.Context, name string) (string, error) {
	if name = cmp.Or(name, r.actor.Name); name != "" {
		return name, nil
	}
	me, err := r.me(ctx)
	return me.value.Name, err
}

type whoamiCommand struct{}

func (whoamiCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	me, err := api.me(ctx)
	if who := me.value; err == nil {
		t.emit(me.raw)
		t.say("%s, with the %s token %s", phrase(who.Name, labelled("in", strings.Join(who.Groups, ", "))), who.Role, who.Token)
	}
	return err
}

type awayCommand struct {
	Set   setProxyCommand   `cmd:"" help:"Name who decides for you while you are away."`
	Show  showProxyCommand  `cmd:"" help:"Show who does."`
	Clear clearProxyCommand `cmd:"" help:"End that."`
}

type absentee struct {
	Person string `arg:"" optional:"" help:"Who is away. By default, you."`
}

func (a *absentee) proxyPath(ctx context.Context, api *remote) (path string, err error) {
	a.Person, err = api.nameOr(ctx, a.Person)
	return route(nil, "people", a.Person, "proxy"), err
}

type setProxyCommand struct {
	absentee `embed:""`
	To       string `required:"" placeholder:"NAME" help:"The proxy."`
	From     string `default:"0s" placeholder:"WHEN" help:"The first day (2030-08-01), a time with its zone, or a duration from now (default: now)."`
	Until    string `required:"" placeholder:"WHEN" help:"The last day, a time with its zone, or a duration from now such as 3d."`
}

func (c *setProxyCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	from, badFrom := readMoment("--from", c.From, 0)
	until, badUntil := readMoment("--until", c.Until, 1)
	if err := cmp.Or(badFrom, badUntil); err != nil {
		return err
	}
	path, err := c.proxyPath(ctx, api)
	if err != nil {
		return err
	}
	return t.showProxy(send[flow.Proxy](ctx, api, http.MethodPut, path, struct {
		To    string    `json:"to"`
		From  time.Time `json:"from,omitzero"`
		Until time.Time `json:"until"`
	}{c.To, from, until}))
}

// readMoment takes a date for the local midnight that is some days later. It
// gives the zero time for now, which is the scheduler's to tell.
func readMoment(flag, text string, daysLater int) (at time.Time, err error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return day.AddDate(0, 0, daysLater), nil
	}
	if wait, err := graph.ParseDuration(text); err == nil {
		if wait > 0 {
			at = time.Now().Add(wait).Truncate(time.Second)
		}
		return at, nil
	}
	if at, err = graph.ParseTime(text); err != nil {
		err = fmt.Errorf("%s %q: give a date such as 2030-08-14, a time such as 2030-08-14T17:00:00+02:00, or a duration such as 3d", flag, text)
	}
	return at, err
}

func (t *terminal) showProxy(proxy answer[flow.Proxy], err error) error {
	if p := proxy.value; err == nil {
		t.emit(proxy.raw)
		t.say("%s acts for %s from %s until %s.", p.To, p.Person, localTime(p.From), localTime(p.Until))
	}
	return err
}

type showProxyCommand struct {
	absentee `embed:""`
}

func (c *showProxyCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	path, err := c.proxyPath(ctx, api)
	if err != nil {
		return err
	}
	proxy, err := get[flow.Proxy](ctx, api, path)
	return t.showProxy(proxy, withFix(err, "`stride away set --to NAME --until WHEN` names one", http.StatusNotFound))
}

type clearProxyCommand struct {
	absentee `embed:""`
}

func (c *clearProxyCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	path, err := c.proxyPath(ctx, api)
	if err != nil {
		return err
	}
	return t.remove(ctx, api, path, c.Person+" has no proxy now.")
}

type handoverCommand struct {
	Person  string `arg:"" help:"Who is leaving."`
	To      string `required:"" placeholder:"NAME" help:"Who takes their seats."`
	Comment string `placeholder:"TEXT" help:"Why, for the audit trail."`
}

func (c *handoverCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	body := decision{To: c.To, acting: acting{Comment: c.Comment}}
	return sendBatch(ctx, t, api, route(nil, "people", c.Person, "handover"), flow.Handover, body)
}
