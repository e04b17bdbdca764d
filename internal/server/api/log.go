package api

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
)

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

// logCall logs a change or a refusal. It names the route and never the path, which
// may hold a link.
func (c *call) logCall(ctx context.Context, status int, target string) {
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
