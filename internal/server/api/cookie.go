package api

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
)

const (
	sessionCookie = "session"
	sessionLasts  = 12 * time.Hour
)

// cookie returns one of Stride's cookies, with no value yet. Browsers share a
// host's cookies among its ports, so the name tells installations apart.
func (c *call) cookie(purpose string) *http.Cookie {
	header := c.request.Header
	cookie := &http.Cookie{
		Name: "stride_" + purpose + "_" + strings.ToLower(c.engine.Store.Installation[:6]), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: c.api.site.https || header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(header.Get("Origin"), "https:"),
	}
	if c.api.site.https {
		cookie.Name = "__Host-" + cookie.Name // which no sibling domain can set
	}
	return cookie
}

func (c *call) cookieValue(purpose string) string {
	cookie, err := c.request.Cookie(c.cookie(purpose).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c *call) dropCookie(purpose string) {
	cookie := c.cookie(purpose)
	cookie.MaxAge = -1
	http.SetCookie(c.writer, cookie)
}

// requireSameOrigin refuses a change that another site's page had a browser send.
func (c *call) requireSameOrigin() error {
	if c.api.site.sameOrigin.Check(c.request) != nil {
		return refuse(http.StatusForbidden, "a page of another origin sent this call; if a proxy changes the Host header, set STRIDE_PUBLIC_URL")
	}
	return nil
}

// grant makes a secret that stands for a token or a person.
func (c *call) grant(ctx context.Context, kind store.GrantKind, holder flow.Token, lasts time.Duration) (secret string, err error) {
	secret, g := rand.Text(), store.Grant{Holder: holder}
	switch holder.ID {
	case firstToken.ID:
		g.Proof = c.api.admin.prove(secret)
	case oidcToken:
		g.Proof = c.api.site.provider.Policy()
	}
	return secret, c.engine.Store.Auth.SaveGrant(ctx, kind, secret, g, lasts)
}

// holderOf gives flow.ErrNotFound for a secret that is unknown, or whose token is no longer valid.
func (c *call) holderOf(ctx context.Context, kind store.GrantKind, secret string) (flow.Token, error) {
	g, err := c.engine.Store.Auth.UseGrant(ctx, kind, secret)
	valid := false
	switch {
	case err != nil:
	case g.Holder.ID == firstToken.ID:
		valid = hmac.Equal(g.Proof, c.api.admin.prove(secret))
	case g.Holder.ID == oidcToken:
		valid = c.api.site.provider != nil && hmac.Equal(g.Proof, c.api.site.provider.Policy())
	default:
		var stored []flow.Token
		stored, err = c.engine.Store.Auth.ReadTokens(ctx, []string{g.Holder.ID})
		valid = len(stored) == 1
	}
	if err == nil && !valid {
		err = flow.ErrNotFound
	}
	if err != nil {
		return flow.Token{}, err
	}
	return g.Holder, nil
}

// openSession replaces the session that the browser had.
func (c *call) openSession(ctx context.Context, holder flow.Token) (err error) {
	cookie := c.cookie(sessionCookie)
	if err := c.engine.Store.Auth.DropSession(ctx, c.cookieValue(sessionCookie)); err != nil {
		return err
	}
	if cookie.Value, err = c.grant(ctx, store.Session, holder, sessionLasts); err != nil {
		return err
	}
	cookie.MaxAge = int(sessionLasts.Seconds())
	http.SetCookie(c.writer, cookie)
	c.caller = caller{token: holder}
	return c.actFor(nil)
}

// authenticateBrowser is authenticate for a request with no token.
func (c *call) authenticateBrowser(ctx context.Context) (flow.Token, error) {
	if c.engine == nil && c.request.Header.Get("Cookie") != "" {
		return flow.Token{}, unavailable()
	}
	if c.engine == nil || c.cookieValue(sessionCookie) == "" {
		return flow.Token{}, c.unauthorized("this call needs the header `Authorization: Bearer TOKEN`")
	}
	if err := c.requireSameOrigin(); err != nil {
		return flow.Token{}, err
	}
	holder, err := c.holderOf(ctx, store.Session, c.cookieValue(sessionCookie))
	if errors.Is(err, flow.ErrNotFound) {
		err = c.unauthorized("the session has ended; log in again")
	}
	return holder, err
}
