package cli

import (
	"context"
	"net/http"
)

type consoleCommand struct{}

func (consoleCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	link, err := loginLink(ctx, api)
	if err != nil {
		return err
	}
	t.say("%s", link)
	return emitValue(t, struct {
		Link string `json:"link"`
	}{link})
}

// loginLink returns a link that logs a browser in, once, as the API's token.
func loginLink(ctx context.Context, api *remote) (string, error) {
	made, err := call[struct{ Path string }](ctx, api, http.MethodPost, route(nil, "session", "links"), nil)
	return api.base + made.value.Path, err
}
