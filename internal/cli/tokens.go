package cli

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/stride/stride/flow"
)

type tokenCommand struct {
	Create createTokenCommand `cmd:"" help:"Make a token, with its holder's groups in --groups. Its secret is shown once."`
	List   listTokensCommand  `cmd:"" help:"List tokens, newest first."`
	Revoke revokeTokenCommand `cmd:"" help:"End a token at once, and the links that were mailed for it."`
}

// createTokenCommand is also the request's body.
type createTokenCommand struct {
	Name   string   `json:"name" arg:"" help:"The person or service, as the history will name them."`
	Role   string   `json:"role" required:"" enum:"admin,service,approver,viewer" placeholder:"ROLE" help:"One of admin, service, approver and viewer."`
	Email  string   `json:"email,omitempty" placeholder:"ADDRESS" help:"Where mail for this person, and for their groups, goes."`
	Groups []string `json:"groups,omitempty" kong:"-"`
}

type newToken struct {
	flow.Token
	Secret string
}

func (c *createTokenCommand) Run(ctx context.Context, t *terminal, flags *connection) error {
	for _, group := range flags.Groups {
		c.Groups = append(c.Groups, strings.TrimSpace(group))
	}
	flags.Groups = nil
	api, err := flags.remote()
	if err != nil {
		return err
	}
	token, err := post[newToken](ctx, api, route(nil, "tokens"), c)
	if made := token.value; err == nil {
		t.emit(token.raw)
		t.say("Made the %s token %s for %s. Its secret is shown only now:", made.Role, made.ID, made.Name)
		t.say("")
		t.say("STRIDE_TOKEN=%s", made.Secret)
	}
	return err
}

type listTokensCommand struct {
	paging `embed:""`
}

func (c *listTokensCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	return listing[flow.Token]{
		paging: c.paging, name: "tokens", query: url.Values{},
		none:    "No tokens but STRIDE_ADMIN_TOKEN.",
		heading: []string{"ID", "NAME", "ROLE", "GROUPS", "EMAIL", "CREATED"},
		row: func(k flow.Token) []string {
			return []string{k.ID, k.Name, string(k.Role), cmp.Or(strings.Join(k.Groups, ","), "-"), cmp.Or(k.Email, "-"), localTime(k.CreatedAt)}
		},
	}.print(ctx, t, api)
}

type revokeTokenCommand struct {
	ID string `arg:"" name:"id" help:"The token's ID, which is not its secret."`
}

func (c *revokeTokenCommand) Run(ctx context.Context, t *terminal, api *remote) error {
	err := t.remove(ctx, api, route(nil, "tokens", c.ID), "Revoked token "+c.ID+".")
	return withFix(err, "`stride token list` shows the IDs", http.StatusNotFound)
}
