// Package sso logs people in through an OpenID Connect provider.
package sso

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stride/stride/internal/config/address"
)

// Config describes a provider. Its zero value means none.
type Config struct {
	Issuer       string // the URL that its discovery document is under
	ClientID     string
	ClientSecret string   // empty for a public client
	Scopes       []string // besides openid: profile and email

	// NameClaim holds the name that assignees and histories use: email, which must
	// then be verified. Choose one that people cannot change for themselves.
	NameClaim string
	// GroupsClaim holds a person's groups: groups. A dot reaches into an object.
	GroupsClaim string

	// A person has the first of these roles whose groups they are in.
	AdminGroups, ViewerGroups, ApproverGroups []string
	// Domains admits only people whose address is at one of them. With no
	// ApproverGroups, those who have no other role are approvers.
	Domains []string
}

func (cfg *Config) check() error {
	issuer, ok := address.Web(cfg.Issuer)
	switch {
	case !ok || issuer.Scheme == "http" && !address.IsLocal(issuer.Hostname()):
		return errors.New("the OpenID Connect issuer (STRIDE_OIDC_ISSUER) must be an https URL, or an http one on this machine")
	case cfg.ClientID == "":
		return errors.New("OpenID Connect needs a client ID (STRIDE_OIDC_CLIENT_ID)")
	case len(slices.Concat(cfg.AdminGroups, cfg.ViewerGroups, cfg.ApproverGroups, cfg.Domains)) == 0:
		return errors.New("OpenID Connect needs to know who may log in: set STRIDE_OIDC_DOMAINS to the domains of your people's addresses, " +
			"or STRIDE_OIDC_APPROVER_GROUPS, STRIDE_OIDC_VIEWER_GROUPS or STRIDE_OIDC_ADMIN_GROUPS to their groups")
	}
	for _, domain := range cfg.Domains {
		if strings.ContainsAny(domain, "@*/: ") || strings.HasPrefix(domain, ".") {
			return fmt.Errorf("STRIDE_OIDC_DOMAINS: %.100q must be a whole domain, such as example.com; list each subdomain too", domain)
		}
	}
	return nil
}

// withDefaults also drops the spaces and empty entries that lists with commas bring.
func (cfg Config) withDefaults() Config {
	cfg.NameClaim, cfg.GroupsClaim = cmp.Or(cfg.NameClaim, emailClaim), cmp.Or(cfg.GroupsClaim, groupsClaim)
	if len(cfg.Scopes) == 0 {
		cfg.Scopes = []string{"profile", "email"}
	}
	for _, list := range []*[]string{&cfg.AdminGroups, &cfg.ViewerGroups, &cfg.ApproverGroups, &cfg.Domains} {
		var entries []string
		for _, entry := range *list {
			if entry = strings.TrimSpace(entry); entry != "" {
				entries = append(entries, entry)
			}
		}
		slices.Sort(entries)
		*list = entries
	}
	return cfg
}

// Policy is a digest of the settings that say who gets in, and as what.
func (p *Provider) Policy() []byte {
	cfg := &p.cfg
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", [][]string{
		{cfg.Issuer, cfg.ClientID, cfg.NameClaim, cfg.GroupsClaim}, cfg.AdminGroups, cfg.ViewerGroups, cfg.ApproverGroups, cfg.Domains,
	}))
	return sum[:]
}
