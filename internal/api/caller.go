package api

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/stride/stride/flow"
)

const (
	actorHeader  = "Stride-Actor"
	groupsHeader = "Stride-Groups"
	adminName    = "admin"
)

// caller is who stands behind a request. Handlers ask it, and never read a token
// or a header themselves.
type caller struct {
	person string // empty when the token acts for itself
	groups []string
}

// actor is who the history names.
func (c caller) actor() flow.Actor {
	return flow.Actor{Name: cmp.Or(c.person, adminName), Groups: c.groups}
}

// starter is who a new run belongs to, if anyone.
func (c caller) starter() string { return c.person }

// inbox is whose approvals the caller lists. The zero Actor means everyone's.
func (c caller) inbox() flow.Actor {
	if c.person == "" {
		return flow.Actor{}
	}
	return c.actor()
}

// gate turns credentials into a caller. It compares digests, so that the time it
// takes tells nothing of the token, not even its length.
type gate struct {
	admin  [sha256.Size]byte
	closed bool
}

func newGate(adminToken string) gate {
	adminToken = strings.TrimSpace(adminToken) // a secret read from a file ends in a newline
	return gate{admin: sha256.Sum256([]byte(adminToken)), closed: adminToken == ""}
}

func (g *gate) admit(header http.Header) (caller, *problemDetails) {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	switch {
	case g.closed:
		return caller{}, refuse(http.StatusUnauthorized, "this scheduler has no token, so no one gets in; start it with STRIDE_ADMIN_TOKEN")
	case !strings.EqualFold(scheme, "Bearer"):
		return caller{}, refuse(http.StatusUnauthorized, "this call needs the header `Authorization: Bearer TOKEN`")
	case subtle.ConstantTimeCompare(digest[:], g.admin[:]) != 1:
		return caller{}, refuse(http.StatusUnauthorized, "the token is not valid")
	}
	return actingFor(header)
}

func actingFor(header http.Header) (who caller, refusal *problemDetails) {
	// A blank name would start a run that its own requester may approve.
	if names := header[actorHeader]; len(names) > 1 || len(names) == 1 && names[0] == "" {
		return who, refuse(http.StatusBadRequest, "%s must name one person, or be left out", actorHeader)
	}
	who.person = header.Get(actorHeader)
	for _, list := range header[groupsHeader] {
		for group := range strings.SplitSeq(list, ",") {
			if group = strings.TrimSpace(group); group != "" {
				who.groups = append(who.groups, group)
			}
		}
	}
	return who, nil
}
