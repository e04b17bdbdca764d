package api

import (
	"context"
	"net/http"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

func (a *API) addBreakers() {
	route(a, get("/v1/breakers", "list-breakers", "List circuit breakers by name"), (*call).listBreakers)
	set := withBody(post[breakerSetting](a, "/v1/breakers/{name}", "set-breaker", "Force a breaker open or shut, or make it automatic"))
	set.Method = http.MethodPut
	route(a, set, (*call).setBreaker)
}

func (c *call) listBreakers(ctx context.Context, in *Paging) (*answer[flow.Page[flow.Breaker]], error) {
	return ok(c.client.Breakers(ctx, client.Paging(*in)))
}

type breakerName struct {
	Name string `path:"name" doc:"The dependency's name."`
}

type breakerSetting struct {
	Mode flow.BreakerMode `json:"mode" enum:"open,shut,auto"`
}

func (c *call) setBreaker(ctx context.Context, in *breakerName) (*answer[flow.Breaker], error) {
	setting, err := decode[breakerSetting](c)
	if err != nil {
		return nil, err
	}
	b, err := c.client.SetBreaker(ctx, in.Name, setting.Mode)
	if err == nil {
		c.subject = b.Name + " " + string(setting.Mode)
	}
	return ok(b, err)
}
