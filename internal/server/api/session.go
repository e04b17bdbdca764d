package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
)

const (
	sessionPath    = "/v1/session"
	loginLinkLasts = time.Hour
)

var loginLimit = bodyLimit{8 << 10, "a login is limited to 8 KiB"}

func (a *API) addSessions() {
	route(a, get(sessionPath, "get-session", "Say who is logged in, and how one can log in"), (*call).getSession)
	route(a, withBody(post[login](a, sessionPath, "log-in", "Log a browser in, and set its cookie")), (*call).logIn)
	route(a, deletion(sessionPath, "log-out", "End a browser's session"), (*call).logOut)
	route(a, huma.Operation{
		Method: http.MethodPost, Path: sessionPath + "/links", DefaultStatus: http.StatusCreated,
		OperationID: "create-login-link", Summary: "Make a link that logs a browser in, once, as this token",
	}, (*call).createLoginLink)
	a.router.HandleFunc("GET "+oidcPath, redirecting((*call).beginOIDC))
	a.router.HandleFunc("GET "+callbackPath, redirecting((*call).finishOIDC))
}

type session struct {
	User      *user    `json:"user" doc:"Null if no one is logged in."`
	Logins    []string `json:"logins" nullable:"false" doc:"The ways to log in: token, and perhaps oidc."`
	JaegerURL string   `json:"jaeger_url,omitempty" doc:"Only for someone who is logged in."`
}

type user struct {
	_      struct{}  `nullable:"true"`
	Name   string    `json:"name"`
	Groups []string  `json:"groups" nullable:"false"`
	Role   flow.Role `json:"role"`
	Can    []string  `json:"can" nullable:"false" doc:"Any of start, decide, observe, cancel, operate and design."`
}

// abilities name groups of calls for the console. Each goes by the rule of one of them.
var abilities = []struct{ name, route string }{
	{"start", startRoute},
	{"decide", "POST /v1/approvals/batch"},
	{"observe", "GET /v1/queues"},
	{"cancel", "POST /v1/runs/{id}/cancel"},
	{"operate", "POST /v1/runs/{id}/retry"},
	{"design", "PUT /v1/workflows/{name}"},
}

func (c *call) describeSession(ctx context.Context) session {
	s := session{Logins: []string{"token"}}
	if c.api.site.provider != nil {
		s.Logins = append(s.Logins, "oidc")
	}
	if c.token.ID == "" {
		return s
	}
	s.JaegerURL = c.api.site.jaegerURL
	s.User = &user{Name: c.actor().Name, Groups: append([]string{}, c.groups...), Role: c.token.Role, Can: []string{}}
	for _, ability := range abilities {
		if rule := accessTo[ability.route]; rule.check(ctx, c) == nil {
			s.User.Can = append(s.User.Can, ability.name)
		}
	}
	return s
}

func (c *call) getSession(ctx context.Context, _ *struct{}) (*answer[session], error) {
	c.writer.Header().Set("Cache-Control", "no-store")
	err := c.admit(ctx, &access{roles: readers})
	if refused, ok := errors.AsType[*problemDetails](err); ok && refused.Status == http.StatusUnauthorized {
		err = nil
	}
	return ok(c.describeSession(ctx), err)
}

type login struct {
	Token string `json:"token,omitempty"`
	Link  string `json:"link,omitempty" doc:"In place of a token, what follows #login= in a login link."`
}

func (c *call) logIn(ctx context.Context, _ *struct{}) (*answer[session], error) {
	if err := c.requireSameOrigin(); err != nil {
		return nil, err
	}
	with, err := decodeWithin[login](c, loginLimit)
	var holder flow.Token
	switch {
	case err != nil:
	case (with.Token == "") == (with.Link == ""):
		err = refuse(http.StatusUnprocessableEntity, "give either token or link")
	case with.Token != "":
		holder, err = c.tokenOf(ctx, with.Token)
	default:
		if holder, err = c.holderOf(ctx, store.LoginLink, with.Link); errors.Is(err, flow.ErrNotFound) {
			err = refuse(http.StatusUnauthorized, "the link has been used or has expired; `stride console` prints a new one")
		}
	}
	if err == nil {
		err = c.openSession(ctx, holder)
	}
	return ok(c.describeSession(ctx), err)
}

func (c *call) logOut(ctx context.Context, _ *struct{}) (*noContent, error) {
	if err := c.requireSameOrigin(); err != nil {
		return nil, err
	}
	c.token, _ = c.authenticateBrowser(ctx) // only for the log
	if secret := c.cookieValue(sessionCookie); secret != "" {
		if err := c.engine.Store.Auth.EndSession(ctx, secret); err != nil {
			return nil, err // the cookie stays, so that the call can be sent again
		}
	}
	c.dropCookie(sessionCookie)
	return nil, nil
}

type loginLink struct {
	Path      string    `json:"path" doc:"It follows the scheduler's address."`
	ExpiresAt time.Time `json:"expires_at"`
}

// createLoginLink puts the secret in a fragment, which browsers send to no
// server and in no Referer. What a history keeps of it is spent.
func (c *call) createLoginLink(ctx context.Context, _ *struct{}) (*answer[loginLink], error) {
	switch {
	case c.bearer() == "": // or a session could renew itself for ever
		return nil, refuse(http.StatusForbidden, "only a token can make a login link, and a session cannot")
	case slices.Contains(services, c.token.Role) && c.person != "":
		return nil, refuse(http.StatusForbidden, "a link has all the rights of its token, so it cannot be made for another person: leave out %s", actorHeader)
	}
	c.writer.Header().Set("Cache-Control", "no-store")
	secret, err := c.grant(ctx, store.LoginLink, c.token, loginLinkLasts)
	expires := c.engine.Store.Now(ctx).Add(loginLinkLasts).UTC().Truncate(time.Second)
	return &answer[loginLink]{http.StatusCreated, loginLink{"/#login=" + secret, expires}}, err
}
