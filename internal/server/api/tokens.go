package api

import (
	"context"
	"net/http"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
)

const tokensPath = "/v1/tokens"

func (a *API) addTokens() {
	create := withBody(post[tokenRequest](a, tokensPath, "create-token", "Make a token"))
	create.DefaultStatus = http.StatusCreated
	route(a, create, (*call).createToken)
	route(a, get(tokensPath, "list-tokens", "List tokens, newest first"), (*call).listTokens)
	route(a, deletion(tokensPath+"/{id}", "revoke-token", "Revoke a token, and the links that were mailed for it"), (*call).revokeToken)
	route(a, get("/v1/me", "get-me", "Say who the caller is"), (*call).getMe)
}

type tokenRequest struct {
	Name   string    `json:"name" doc:"The person or service, as the history will name them."`
	Role   flow.Role `json:"role" enum:"admin,service,approver,viewer"`
	Groups []string  `json:"groups,omitempty"`
	Email  string    `json:"email,omitempty" doc:"Where mail for this person, and for their groups, goes."`
}

type newToken struct {
	flow.Token
	Secret string `json:"secret" doc:"The bearer token. It cannot be shown again."`
}

func (c *call) createToken(ctx context.Context, _ *struct{}) (*answer[newToken], error) {
	want, err := decode[tokenRequest](c)
	if err != nil {
		return nil, err
	}
	token, secret, err := c.client.CreateToken(ctx, flow.Token{Name: want.Name, Role: want.Role, Groups: want.Groups, Email: want.Email})
	if err != nil {
		return nil, err
	}
	c.subject = token.ID + " " + string(token.Role) + " " + token.Name
	c.writer.Header().Set("Cache-Control", "no-store")
	return &answer[newToken]{http.StatusCreated, newToken{token, secret}}, nil
}

func (c *call) listTokens(ctx context.Context, in *Paging) (*answer[flow.Page[flow.Token]], error) {
	return ok(c.client.Tokens(ctx, client.Paging(*in)))
}

type tokenID struct {
	ID string `path:"id" doc:"The token's ID, which is not its secret."`
}

func (c *call) revokeToken(ctx context.Context, in *tokenID) (*noContent, error) {
	err := c.client.RevokeToken(ctx, in.ID)
	if err == nil {
		c.subject = in.ID
	}
	return nil, err
}

type identity struct {
	Name   string    `json:"name" doc:"Who the history would name."`
	Groups []string  `json:"groups" nullable:"false"`
	Role   flow.Role `json:"role"`
	Token  string    `json:"token" doc:"The token's ID."`
}

func (c *call) getMe(context.Context, *struct{}) (*answer[identity], error) {
	return ok(identity{c.actor().Name, append([]string{}, c.groups...), c.token.Role, c.token.ID}, nil)
}
