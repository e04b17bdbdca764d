package sso

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/graph"
	"github.com/stride/stride/internal/wire"
)

const (
	emailClaim = "email"
	maxGroups  = 500
)

type claims map[string]json.RawMessage

// at tries the whole name first, as a claim may be named by a URL.
func (c claims) at(name string) json.RawMessage {
	outer, rest, nested := strings.Cut(name, ".")
	var inner claims
	if c[name] == nil && nested && json.Unmarshal(c[outer], &inner) == nil {
		return inner.at(rest)
	}
	return c[name]
}

func (cfg *Config) person(c claims) (person flow.Token, err error) {
	if person.Name, err = c.name(cfg.NameClaim); err != nil {
		return flow.Token{}, fmt.Errorf("%w: the claim %q (STRIDE_OIDC_NAME_CLAIM): %w", NoIdentity, cfg.NameClaim, err)
	}
	if person.Groups, err = c.groups(cfg.GroupsClaim); err != nil {
		return flow.Token{}, fmt.Errorf("%w: the claim %q (STRIDE_OIDC_GROUPS_CLAIM): %w", NoIdentity, cfg.GroupsClaim, err)
	}
	in := func(groups []string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(person.Groups, strings.TrimSpace(group)) })
	}
	switch {
	case in(cfg.AdminGroups):
		person.Role = flow.RoleAdmin
	case in(cfg.ViewerGroups):
		person.Role = flow.RoleViewer
	case in(cfg.ApproverGroups) || len(cfg.ApproverGroups) == 0:
		person.Role = flow.RoleApprover
	default:
		return flow.Token{}, fmt.Errorf("%w: %q is in no group that has a role", Forbidden, person.Name)
	}
	return person, nil
}

func (c claims) name(claim string) (name string, err error) {
	switch {
	case json.Unmarshal(c.at(claim), &name) != nil || name == "" || name != strings.TrimSpace(name) || name == flow.System:
		return "", fmt.Errorf("it is missing, or %.40q is no person's name", name)
	case claim == emailClaim && strings.Trim(string(c["email_verified"]), `"`) != "true": // some providers send it as text
		return "", fmt.Errorf("the provider has not verified %.100q", name)
	}
	return graph.PersonName(name), wire.CheckActor(name)
}

// groups reads a list, or one group on its own.
func (c claims) groups(claim string) (groups []string, err error) {
	value, only := c.at(claim), ""
	switch {
	case value == nil:
	case json.Unmarshal(value, &only) == nil:
		groups = []string{only}
	case json.Unmarshal(value, &groups) != nil || len(groups) > maxGroups:
		return nil, fmt.Errorf("it must be a list of at most %d names", maxGroups)
	}
	groups = slices.DeleteFunc(groups, func(group string) bool { return group == "" })
	return slices.Compact(slices.Sorted(slices.Values(groups))), nil
}
