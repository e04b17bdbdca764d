// Package sso logs people in through an OpenID Connect provider.
package sso

import (
	"errors"

	"github.com/stride/stride/internal/address"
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

	// A person has the first of these roles whose groups they are in. With no
	// ApproverGroups, everyone else is an approver; with some, no one else gets in.
	AdminGroups, ViewerGroups, ApproverGroups []string
}

func (cfg *Config) check() error {
	issuer, ok := address.Web(cfg.Issuer)
	switch {
	case !ok || issuer.Scheme == "http" && !address.IsLocal(issuer.Hostname()):
		return errors.New("the OpenID Connect issuer (STRIDE_OIDC_ISSUER) must be an https URL, or an http one on this machine")
	case cfg.ClientID == "":
		return errors.New("OpenID Connect needs a client ID (STRIDE_OIDC_CLIENT_ID)")
	default:
		return nil
	}
}
