package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stride/stride/client"
)

func (a *API) addSignals() {
	op := post[json.RawMessage](a, "/v1/runs/{id}/signals/{name}", "signal-run", "Send a signal, whose body is the node's result")
	op.DefaultStatus = http.StatusAccepted
	route(a, op, (*call).signalRun)
}

type signalling struct {
	RunID
	Name string `path:"name" doc:"The signal that a node of the workflow names."`
	Key  string `header:"Idempotency-Key" doc:"A signal whose name and key the run has had does nothing."`
}

type signalReceipt struct {
	Run    string `json:"run"`
	Signal string `json:"signal"`
}

func (c *call) signalRun(ctx context.Context, in *signalling) (*answer[signalReceipt], error) {
	body, err := c.readJSON(commandLimit)
	if err == nil {
		err = c.client.Signal(ctx, in.ID, in.Name, client.Signalling{Body: body, Key: in.Key, Actor: c.actor().Name})
	}
	return &answer[signalReceipt]{http.StatusAccepted, signalReceipt{in.ID, in.Name}}, err
}
