package sso

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/step/wire"
)

const (
	emailClaim   = "email"
	groupsClaim  = "groups"
	maxGroups    = 500
	googleIssuer = "https://accounts.google.com"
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
	if err := cfg.checkDomain(c, person.Name); err != nil {
		return flow.Token{}, fmt.Errorf("%w: %q (STRIDE_OIDC_DOMAINS): %w", Forbidden, person.Name, err)
	}
	if person.Groups, err = cfg.groups(c); err != nil {
		return flow.Token{}, fmt.Errorf("%w: the claim %q (STRIDE_OIDC_GROUPS_CLAIM): %w", NoIdentity, cfg.GroupsClaim, err)
	}
	in := func(groups []string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(person.Groups, group) })
	}
	switch {
	case in(cfg.AdminGroups):
		person.Role = flow.RoleAdmin
	case in(cfg.ViewerGroups):
		person.Role = flow.RoleViewer
	case in(cfg.ApproverGroups) || len(cfg.ApproverGroups) == 0 && len(cfg.Domains) > 0:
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
	case claim == emailClaim && !c.isTrue("email_verified"):
		return "", fmt.Errorf("the provider has not verified %.100q", name)
	}
	return graph.PersonName(name), wire.CheckActor(name)
}

// isTrue also takes a boolean as text, which some providers send.
func (c claims) isTrue(claim string) bool { return strings.Trim(string(c[claim]), `"`) == "true" }

// checkDomain goes by a person's name if that is an address, and else by their verified email.
func (cfg *Config) checkDomain(c claims, address string) (err error) {
	if len(cfg.Domains) == 0 {
		return nil
	}
	if !strings.Contains(address, "@") {
		if address, err = c.name(emailClaim); err != nil {
			return fmt.Errorf("the claim %q: %w", emailClaim, err)
		}
	}
	listed := func(domain string) bool {
		return slices.ContainsFunc(cfg.Domains, func(allowed string) bool { return strings.ToLower(allowed) == domain })
	}
	if at := strings.LastIndex(address, "@"); at < 0 || !listed(address[at+1:]) {
		return fmt.Errorf("%.100q is at none of the domains", address)
	}
	// Anyone who once had mail at a company can keep a private Google account under
	// that address, verified. Only an account that the company manages has hd.
	var hosted string
	_ = json.Unmarshal(c["hd"], &hosted) // without the claim, it stays empty
	if (cfg.Issuer == googleIssuer || hosted != "") && !listed(strings.ToLower(hosted)) {
		return fmt.Errorf("the account is managed by none of the domains: the claim \"hd\" is %.100q", hosted)
	}
	return nil
}

// groups reads a list, or one group on its own.
func (cfg *Config) groups(c claims) (groups []string, err error) {
	value, only := c.at(cfg.GroupsClaim), ""
	switch absent := value == nil || string(value) == "null"; {
	// Entra ID sends one of these in place of too many groups.
	case c.at("_claim_names."+cfg.GroupsClaim) != nil, absent && cfg.GroupsClaim == groupsClaim && c.isTrue("hasgroups"):
		return nil, errors.New("the provider withheld it, as Entra ID does past 200 groups; have it send only the groups that are assigned to Stride")
	case absent && len(cfg.ViewerGroups) > 0:
		return nil, errors.New("it is missing, so the person may be in STRIDE_OIDC_VIEWER_GROUPS; have the provider send it, perhaps with a scope")
	case absent:
	case json.Unmarshal(value, &only) == nil:
		groups = []string{only}
	case json.Unmarshal(value, &groups) != nil || len(groups) > maxGroups:
		return nil, fmt.Errorf("it must be a list of at most %d names", maxGroups)
	}
	groups = slices.DeleteFunc(groups, func(group string) bool { return group == "" })
	return slices.Compact(slices.Sorted(slices.Values(groups))), nil
}
