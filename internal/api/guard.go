package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"go.opentelemetry.io/otel/propagation"
)

// router is the only way to add a route, so each is behind its entry in accessTo.
type router struct {
	api *API
	mux *http.ServeMux
}

func (r router) ServeHTTP(w http.ResponseWriter, request *http.Request) { r.mux.ServeHTTP(w, request) }

func (r router) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	a, rule := r.api, accessTo[pattern]
	r.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		c := &call{api: a, backend: *a.backend.Load(), request: request, writer: w}
		c.recorder = recorder{w, http.StatusOK}
		ctx := request.Context()
		if !rule.public {
			ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(request.Header))
		}
		if err := c.admit(ctx, &rule); err != nil {
			c.turnAway(&rule, a.problemOf(ctx, pattern, err))
		} else {
			handle(&c.recorder, request.WithContext(context.WithValue(ctx, callKey{}, c)))
		}
		c.audit(ctx, c.recorder.status, c.target())
	})
}

// turnAway sends a person who opened a page to the console, where they can log in.
func (c *call) turnAway(rule *access, why *problemDetails) {
	if rule.page && why.Status == http.StatusUnauthorized && strings.Contains(c.request.Header.Get("Accept"), "text/html") {
		http.Redirect(&c.recorder, c.request, "/", http.StatusSeeOther)
	} else {
		why.write(&c.recorder)
	}
}

func (c *call) admit(ctx context.Context, rule *access) (err error) {
	if rule.public {
		return nil
	}
	if c.token, err = c.authenticate(ctx); err != nil {
		return err
	}
	if c.bearer() == "" { // a shared cache knows to keep nothing only if there is a token
		c.writer.Header().Set("Cache-Control", "no-store")
	}
	if err := c.actFor(c.request.Header); err != nil {
		return err
	}
	if query := c.request.URL.RawQuery; query != "" { // the router would silently drop what it cannot read
		if _, err := url.ParseQuery(query); err != nil {
			return refuse(http.StatusBadRequest, "the query cannot be read: %v", err)
		}
	}
	return rule.check(ctx, c)
}

// recorder notes an answer's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// audit logs a change or a refusal. It names the route and never the path, which
// may hold a link.
func (c *call) audit(ctx context.Context, status int, target string) {
	r, level, message := c.request, slog.LevelInfo, "API call"
	switch {
	case status/100 == 4:
		message = "API call refused"
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		return
	case r.Pattern == startRoute && status/100 == 2 && c.starter() != "": // the run's history names its starter
		level = slog.LevelDebug
	}
	if !c.api.log.Enabled(ctx, level) {
		return
	}
	c.api.log.LogAttrs(ctx, level, message,
		slog.String("actor", clip(c.actor().Name)), slog.String("token", c.token.ID), slog.String("role", string(c.token.Role)),
		slog.String("operation", r.Pattern), slog.String("target", clip(target)), slog.Int("status", status), slog.String("from", r.RemoteAddr))
}

// target is the run, approval, workflow, person or token that a call is about.
func (c *call) target() string {
	if id := c.request.PathValue("id"); c.subject == "" && !strings.Contains(c.request.Pattern, tokensPath) { // a secret may be given for an ID
		return strings.Trim(id+" "+c.request.PathValue("name"), " ")
	}
	return c.subject
}

const longestLogged = 256

func clip(text string) string { return text[:min(len(text), longestLogged)] }
