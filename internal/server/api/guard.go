package api

import (
	"context"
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
		c.logCall(ctx, c.recorder.status, c.target())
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
	// Over an emptied Redis, tokens would seem revoked and lists empty.
	if c.engine != nil && !rule.diagnostic {
		if err := c.engine.Store.DataLost(); err != nil {
			return err
		}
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
