package scheduler

import (
	"github.com/stride/stride/internal/server/api"
	"github.com/stride/stride/internal/server/sso"
)

// Console holds the settings of the web console. With none, people log in by token.
type Console struct {
	// PublicURL is where people reach a scheduler. OIDC needs it.
	PublicURL string
	// JaegerURL is the address of Jaeger's UI, for the links to traces.
	JaegerURL string
	OIDC      OIDC
}

func (c Console) forAPI() api.Console {
	return api.Console{PublicURL: c.PublicURL, JaegerURL: c.JaegerURL, OIDC: sso.Config(c.OIDC)}
}

// OIDC describes an OpenID Connect provider, and who may log in through it. The
// zero value means none. A provider needs Domains or one of the lists of groups.
type OIDC struct {
	Issuer       string // the URL that its discovery document is under
	ClientID     string
	ClientSecret string   // empty for a public client
	Scopes       []string // to ask for besides openid; profile and email if empty

	// NameClaim holds the name that assignees and histories use. If empty it is email,
	// which must then be verified. Choose one that people cannot change for themselves.
	NameClaim string
	// GroupsClaim holds a person's groups; groups if empty. A dot reaches into an object.
	GroupsClaim string

	// A person has the first of these roles whose groups they are in.
	AdminGroups, ViewerGroups, ApproverGroups []string
	// Domains admits only people whose address is at one of them. With no
	// ApproverGroups, those who have no other role are approvers.
	Domains []string
}
