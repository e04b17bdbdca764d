package api

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/definition/graph"
)

const (
	actorHeader  = "Stride-Actor"
	groupsHeader = "Stride-Groups"
)

// firstToken describes STRIDE_ADMIN_TOKEN.
var firstToken = flow.Token{ID: "admin", Name: "admin", Role: flow.RoleAdmin}

// caller is who stands behind a request. Handlers ask it, and never read a token
// or a header themselves.
type caller struct {
	token  flow.Token
	person string // empty when a token that is no approver's acts as itself
	groups []string
}

func (c *caller) isApprover() bool { return c.token.Role == flow.RoleApprover }

// starter is who starts a new run. A stored admin token may be a person's own.
func (c *caller) starter() string {
	if c.token.Role == flow.RoleAdmin && c.token.ID != firstToken.ID {
		return c.actor().Name
	}
	return c.person
}

// actor is who the history names.
func (c *caller) actor() flow.Actor {
	return flow.Actor{Name: cmp.Or(c.person, c.token.Name), Groups: c.groups, Admin: c.token.Role == flow.RoleAdmin && c.person == ""}
}

// actFor works out the person and the groups, once the token is known.
func (c *caller) actFor(header http.Header) error {
	// A blank name would start a run that its own requester may approve.
	if names := header[actorHeader]; len(names) > 1 || len(names) == 1 && names[0] == "" {
		return refuse(http.StatusBadRequest, "%s must name one person, or be left out", actorHeader)
	}
	person, groups := graph.PersonName(header.Get(actorHeader)), splitGroups(header[groupsHeader])
	if slices.Contains(services, c.token.Role) && c.token.ID != oidcToken {
		if c.person, c.groups = person, groups; person == "" {
			c.groups = slices.Concat(groups, c.token.Groups)
		}
		return nil
	}
	if c.groups = c.token.Groups; c.isApprover() {
		c.person = c.token.Name
	}
	foreign := func(group string) bool { return !slices.Contains(c.groups, group) }
	if person != "" && person != c.token.Name || slices.ContainsFunc(groups, foreign) {
		return refuse(http.StatusForbidden, "this token is %q with the groups %q; only an admin or service token may name others in %s or %s",
			c.token.Name, c.groups, actorHeader, groupsHeader)
	}
	return nil
}

func splitGroups(lists []string) (groups []string) {
	for _, list := range lists {
		for group := range strings.SplitSeq(list, ",") {
			if group = strings.TrimSpace(group); group != "" {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// adminSecret is kept as a digest, so that the time that a comparison takes
// tells nothing of it, not even its length.
type adminSecret struct {
	digest [sha256.Size]byte
	unset  bool
}

func newAdminSecret(secret string) adminSecret {
	secret = strings.TrimSpace(secret) // one that is read from a file ends in a newline
	return adminSecret{sha256.Sum256([]byte(secret)), secret == ""}
}

func (s *adminSecret) is(secret string) bool {
	digest := sha256.Sum256([]byte(secret))
	return !s.unset && subtle.ConstantTimeCompare(digest[:], s.digest[:]) == 1
}

// prove ties another secret to this one, and tells nothing of either.
func (s *adminSecret) prove(other string) []byte {
	mac := hmac.New(sha256.New, s.digest[:])
	mac.Write([]byte(other))
	return mac.Sum(nil)
}

// bearer is the token in the request's header, or empty.
func (c *call) bearer() string {
	if scheme, secret, _ := strings.Cut(c.request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

// authenticate caches nothing, so that a revocation holds at once.
func (c *call) authenticate(ctx context.Context) (flow.Token, error) {
	if secret := c.bearer(); secret != "" {
		return c.tokenOf(ctx, secret)
	}
	return c.authenticateBrowser(ctx)
}

func (c *call) tokenOf(ctx context.Context, secret string) (flow.Token, error) {
	switch secret = strings.TrimSpace(secret); {
	case c.api.admin.is(secret):
		return firstToken, nil
	case c.client == nil:
		return flow.Token{}, unavailable()
	}
	token, err := c.engine.Store.Auth.Authenticate(ctx, secret)
	if errors.Is(err, flow.ErrNotFound) {
		err = c.unauthorized("the token is not valid, or has been revoked")
	}
	return token, err
}

func (c *call) unauthorized(why string) error {
	if c.api.admin.unset {
		why += "; for a first token, start the scheduler with STRIDE_ADMIN_TOKEN"
	}
	return refuse(http.StatusUnauthorized, "%s", why)
}

// stillAdmitted is for an answer that lasts. An outage takes no right away.
func (c *call) stillAdmitted(ctx context.Context) bool {
	_, err := c.authenticate(ctx)
	if err == nil {
		rule := accessTo[c.request.Pattern]
		err = rule.check(ctx, c)
	}
	_, refused := errors.AsType[*problemDetails](err)
	return !refused && !errors.Is(err, flow.ErrNotFound)
}
