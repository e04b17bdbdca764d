package client

import (
	"context"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step/wire"
)

const (
	maxTokenGroups = 100
	maxEmailBytes  = 254
)

// CreateToken makes a credential of the HTTP API from t's name, role, groups and
// email. Only a hash of the secret is kept, so it cannot be shown again.
func (c *Client) CreateToken(ctx context.Context, t flow.Token) (created flow.Token, secret string, err error) {
	if err := checkToken(&t); err != nil {
		return flow.Token{}, "", err
	}
	t.Name, t.Groups = graph.PersonName(t.Name), slices.Compact(slices.Sorted(slices.Values(t.Groups)))
	return c.engine.Store.Auth.CreateToken(ctx, t)
}

func checkToken(t *flow.Token) error {
	if !slices.Contains([]flow.Role{flow.RoleAdmin, flow.RoleService, flow.RoleApprover, flow.RoleViewer}, t.Role) {
		return fmt.Errorf("%w role %.40q: it must be admin, service, approver or viewer", flow.ErrInvalid, t.Role)
	}
	if err := checkHolder("name", t.Name); err != nil {
		return err
	}
	if t.Name == flow.System {
		return fmt.Errorf("%w name %q: histories use it for what a deadline does", flow.ErrInvalid, t.Name)
	}
	if len(t.Groups) > maxTokenGroups {
		return fmt.Errorf("%w groups: a token has at most %d", flow.ErrInvalid, maxTokenGroups)
	}
	for _, group := range t.Groups {
		if err := checkHolder("group", group); err != nil {
			return err
		}
		if strings.Contains(group, ",") {
			return fmt.Errorf("%w group %.40q: it holds a comma; give each group on its own", flow.ErrInvalid, group)
		}
	}
	if t.Email == "" {
		return nil
	}
	if parsed, err := mail.ParseAddress(t.Email); err != nil || parsed.Address != t.Email || len(t.Email) > maxEmailBytes {
		return fmt.Errorf("%w email %.40q: expected one address, such as ann@example.com", flow.ErrInvalid, t.Email)
	}
	return nil
}

// checkHolder refuses a name that would silently match no assignee.
func checkHolder(field, name string) error {
	if name == "" || name != strings.TrimSpace(name) {
		return fmt.Errorf("%w %s %.40q: it must not be empty, or begin or end with a space", flow.ErrInvalid, field, name)
	}
	if err := wire.CheckActor(name); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

// Tokens lists the tokens that have not been revoked, newest first.
func (c *Client) Tokens(ctx context.Context, paging Paging) (flow.Page[flow.Token], error) {
	limit, err := paging.limit()
	if err != nil {
		return flow.Page[flow.Token]{}, err
	}
	return c.engine.Store.Auth.Tokens(ctx, paging.Cursor, limit)
}

// RevokeToken ends a token at once, with the links that were mailed to its
// holder. It gives flow.ErrNotFound if there is none with this ID. After
// flow.ErrUnconfirmed a failover could undo it: call again until it gives another answer.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.engine.Store.Auth.RevokeToken(ctx, id)
}
