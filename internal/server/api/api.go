// Package api is Stride's HTTP API. It translates between HTTP and package
// client, and holds no workflow rule.
package api

import (
	"context"
	"database/sql"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/stride/stride/client"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/jsonx"
)

const jsonType = "application/json"

// API is an http.Handler. Until Connect has succeeded it is alive but not ready.
type API struct {
	backend atomic.Pointer[backend]
	admin   adminSecret
	site    site
	serving context.Context
	log     *slog.Logger
	router  router
	huma    huma.API
}

// backend is one set of connections to Redis. Its fields are nil until Redis is up.
type backend struct {
	client *client.Client
	engine *engine.Engine // the client's own, for what is no part of the public package
}

// New returns the API. When serving ends, calls that wait for a run are answered
// with the run as it stands, and streams end.
func New(serving context.Context, adminToken string, log *slog.Logger) *API {
	a := &API{admin: newAdminSecret(adminToken), serving: serving, log: log}
	a.backend.Store(&backend{})
	a.router = router{a, http.NewServeMux()}
	if a.admin.unset {
		log.Warn("the API has no admin token, so only tokens made earlier get in; set STRIDE_ADMIN_TOKEN (in Go, AdminToken) to a long random text")
	}
	a.huma = humago.New(a.router, huma.Config{
		OpenAPI:                      newDocument(),
		Formats:                      map[string]huma.Format{jsonType: {Marshal: writeJSON}, "json": {Marshal: writeJSON}},
		Transformers:                 []huma.Transformer{restateHumaError},
		RejectUnknownQueryParameters: true, // a misspelt filter would select everything
	})
	a.addWorkflows()
	a.addRuns()
	a.addEvents()
	a.addCommands()
	a.addMending()
	a.addPacing()
	a.addSignals()
	a.addCallbacks()
	a.addApprovals()
	a.addPeople()
	a.addBreakers()
	a.addTokens()
	a.addDrafts()
	a.addAudit()
	a.addOperations()
	a.addSessions()
	a.addConsole()
	a.addDecisionPage()
	a.addHealth()
	a.addDocument()
	a.router.HandleFunc("/", a.noRoute)
	return a
}

// Connect gives the API connections of its own, so that a flood of requests does
// not queue ahead of the scheduler's tasks. archive is nil with none.
func (a *API) Connect(ctx context.Context, redisURL string, archive *sql.DB) (err error) {
	b := &backend{}
	if b.client, err = client.Connect(ctx, redisURL, client.WithArchive(archive)); err != nil {
		return err
	}
	b.engine = engine.Of(b.client)
	a.addMonitor(b.engine.Store.Conn)
	a.backend.Store(b)
	return nil
}

// Close must follow the last answer.
func (a *API) Close() {
	if c := a.backend.Load().client; c != nil {
		_ = c.Close() // nothing is lost with an idle connection
	}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	a.router.ServeHTTP(w, r)
}

func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := a.router.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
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
