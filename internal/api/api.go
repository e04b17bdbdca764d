// Package api is Stride's HTTP API. It translates between HTTP and package
// client, and holds no workflow rule.
package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.opentelemetry.io/otel/propagation"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/jsonx"
)

const jsonType = "application/json"

// API is an http.Handler. Until Attach is called it is alive but not ready.
type API struct {
	client  atomic.Pointer[client.Client]
	gate    gate
	serving context.Context
	log     *slog.Logger
	mux     *http.ServeMux
	huma    huma.API
}

// New returns the API. When serving ends, calls that wait for a run are answered
// with the run as it stands, and streams end. With no admin token, no one gets in.
func New(serving context.Context, adminToken string, log *slog.Logger) *API {
	a := &API{gate: newGate(adminToken), serving: serving, log: log, mux: http.NewServeMux()}
	if a.gate.closed {
		log.Warn("the API has no token, so no one gets in; set STRIDE_ADMIN_TOKEN (in Go, AdminToken) to a long random text")
	}
	a.huma = humago.New(a.mux, huma.Config{
		OpenAPI:                      newDocument(),
		Formats:                      map[string]huma.Format{jsonType: {Marshal: writeJSON}, "json": {Marshal: writeJSON}},
		Transformers:                 []huma.Transformer{restateHumaError},
		RejectUnknownQueryParameters: true, // a misspelt filter would select everything
	})
	a.addWorkflows()
	a.addRuns()
	a.addEvents()
	a.addCommands()
	a.addPacing()
	a.addSignals()
	a.addApprovals()
	a.addHealth()
	a.addDocument()
	a.mux.HandleFunc("/", a.noRoute)
	return a
}

// Attach gives the API its client, once Redis is up.
func (a *API) Attach(c *client.Client) { a.client.Store(c) }

// ServeHTTP checks the token before it routes, so that a new route is closed
// unless it is listed as public.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if path := r.URL.EscapedPath(); path == healthPath || path == readyPath {
		a.mux.ServeHTTP(w, r)
		return
	}
	who, refusal := a.gate.admit(r.Header)
	if refusal == nil {
		refusal = checkQuery(r.URL)
	}
	if refusal != nil {
		refusal.write(w)
		return
	}
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx = context.WithValue(ctx, callKey{}, &call{caller: who, serving: a.serving, request: r, writer: w})
	a.mux.ServeHTTP(w, r.WithContext(ctx))
}

// checkQuery refuses what the router would silently drop.
func checkQuery(u *url.URL) *problemDetails {
	if u.RawQuery == "" {
		return nil
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return refuse(http.StatusBadRequest, "the query cannot be read: %v", err)
	}
	return nil
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		refuse(http.StatusNotFound, "no route %.200q; %s lists them all, and a / in an ID is written %%2F", r.URL.Path, documentPath).write(w)
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	refuse(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or ")).write(w)
}

// writeJSON copies users' JSON as it is.
func writeJSON(w io.Writer, v any) error {
	data, err := jsonx.Marshal(v)
	if err == nil {
		_, _ = w.Write(append(data, '\n')) // a caller that has gone is no fault
	}
	return err
}
