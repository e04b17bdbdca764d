package scheduler

import "github.com/stride/stride/internal/server/sso"

// Console holds the settings of the web console. With none, people log in by token.
type Console struct {
	// PublicURL is where people reach a scheduler. OIDC needs it.
	PublicURL string
	// JaegerURL is the address of Jaeger's UI, for the links to traces.
	JaegerURL string
	OIDC      OIDC
}

// OIDC describes an OpenID Connect provider: its Issuer, the ClientID, ClientSecret
// and Scopes to ask it with, the NameClaim and GroupsClaim to read, and who may
// log in: Domains, AdminGroups, ViewerGroups and ApproverGroups, of which one is
// required. docs/security.md explains each.
type OIDC = sso.Config
