package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stride/stride/internal/server/sso"
)

const (
	oidcPath     = sessionPath + "/oidc"
	callbackPath = oidcPath + "/callback"
	// oidcToken stands where the ID of a token would, for a person who has none.
	oidcToken = "oidc"

	attemptCookie = "attempt"
	attemptLasts  = 15 * time.Minute
	maxNextBytes  = 1000
)

// redirecting serves a step of a login, which sends the browser on. A failure
// gives the console one word, and the log the rest.
func redirecting(step func(*call, context.Context) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(callKey{}).(*call)
		switch {
		case c.api.site.provider == nil:
			refuse(http.StatusNotFound, "this scheduler has no OpenID Connect provider (STRIDE_OIDC_ISSUER)").write(w)
			return
		case c.engine == nil:
			unavailable().write(w)
			return
		}
		to, err := step(c, r.Context())
		if err != nil {
			why := sso.Unavailable
			_ = errors.As(err, &why) // any other error is Redis's
			to = "/#login_error=" + string(why)
			c.api.log.Warn("a login failed", "error", err, "from", r.RemoteAddr)
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Location", to) // http.Redirect would clean the fragment as a path
		w.WriteHeader(http.StatusSeeOther)
	}
}

func (c *call) beginOIDC(ctx context.Context) (string, error) {
	attempt, next := sso.NewAttempt(), url.QueryEscape(strings.TrimPrefix(c.request.URL.Query().Get("next"), "#"))
	if len(next) > maxNextBytes {
		next = ""
	}
	cookie := c.cookie(attemptCookie)
	cookie.Value, cookie.MaxAge = string(attempt)+"."+next, int(attemptLasts.Seconds())
	cookie.SameSite = http.SameSiteLaxMode // the way back starts at the provider's site
	http.SetCookie(c.writer, cookie)
	return c.api.site.provider.Begin(ctx, attempt)
}

func (c *call) finishOIDC(ctx context.Context) (string, error) {
	attempt, next, _ := strings.Cut(c.cookieValue(attemptCookie), ".")
	c.dropCookie(attemptCookie)
	person, err := c.api.site.provider.Finish(ctx, sso.Attempt(attempt), c.request.URL.Query())
	if err != nil {
		return "", err
	}
	person.ID = oidcToken
	if err := c.openSession(ctx, person); err != nil {
		return "", err
	}
	c.api.log.Info("login", "actor", person.Name, "token", person.ID, "role", person.Role, "from", c.request.RemoteAddr)
	// As a fragment that starts with a slash, next can name only a page of the console.
	next, _ = url.QueryUnescape(next)
	return "/#/" + strings.TrimPrefix(next, "/"), nil
}
