package cli

import (
	"context"
	"encoding/json"
	"net/http"
)

type signalCommand struct {
	ID   string `arg:"" name:"run" help:"The run's ID."`
	Name string `arg:"" help:"The signal's name."`
	Body string `placeholder:"JSON" help:"What the node sees as result: JSON, @FILE or -."`
	Key  string `placeholder:"KEY" help:"An idempotency key, which makes this command safe to repeat."`
}

func (c *signalCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	body, err := t.readJSON("--body", c.Body)
	if err != nil {
		return err
	}
	request, err := api.request(ctx, http.MethodPost, route(nil, "runs", c.ID, "signals", c.Name), body)
	if err != nil {
		return err
	}
	if c.Key != "" {
		request.Header.Set("Idempotency-Key", c.Key)
	}
	receipt, err := exchange[json.RawMessage](api, request)
	if err == nil {
		t.emit(receipt.raw)
		t.say("Run %s has signal %s.", c.ID, c.Name)
	}
	return err
}
