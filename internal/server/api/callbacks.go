package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stride/stride/client"
)

func (a *API) addCallbacks() {
	op := post[finishing](a, "/v1/callbacks/{token}", "finish-call", "Finish a call that its action left for later")
	op.DefaultStatus = http.StatusAccepted
	route(a, op, (*call).finishCall)
}

type callbackToken struct {
	Token string `path:"token" doc:"From the call's Stride-Callback header, or tasks.CallbackToken."`
}

type finishing struct {
	Result json.RawMessage `json:"result,omitempty" doc:"The node's result or, with error, error.body."`
	Error  string          `json:"error,omitempty" doc:"Why the call failed."`
	Retry  bool            `json:"retry,omitempty" doc:"With error: let the node's attempts go on."`
}

func (c *call) finishCall(ctx context.Context, in *callbackToken) (*answer[struct{}], error) {
	how, err := decode[finishing](c)
	if err == nil {
		err = c.client.Finish(ctx, in.Token, client.Finishing{Actor: c.actor().Name, Result: how.Result, Error: how.Error, Retry: how.Retry})
	}
	return &answer[struct{}]{Status: http.StatusAccepted}, err
}
