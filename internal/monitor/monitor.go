// Package monitor serves Asynq's web monitor, asynqmon, behind Stride's tokens.
package monitor

import (
	"errors"
	"net/http"
	"strings"

	"github.com/hibiken/asynqmon"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/store"
)

// Path is the root of the monitor's pages.
const Path = "/asynq/"

// asynqmon's page holds inline scripts and styles, and asks Google for fonts.
const contentPolicy = "default-src 'self'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

type monitor struct {
	store              *store.Store
	roleOf             RoleOf
	writable, readOnly http.Handler
}

// New returns the handler of all that is below Path. It uses the store's
// connections, and so needs no closing.
func New(s *store.Store, roleOf RoleOf) http.Handler {
	options := asynqmon.Options{
		RootPath: Path, RedisConnOpt: connected{s.Pool}, PayloadFormatter: asynqmon.PayloadFormatterFunc(describe),
		// Only other programs' tasks have results.
		ResultFormatter: asynqmon.ResultFormatterFunc(func(string, []byte) string { return "(hidden)" }),
	}
	m := &monitor{store: s, roleOf: roleOf, writable: asynqmon.New(options)}
	options.ReadOnly = true
	m.readOnly = asynqmon.New(options)

	mux := http.NewServeMux()
	mux.HandleFunc("POST "+loginPath, m.logIn)
	mux.HandleFunc("GET "+loginPath, func(w http.ResponseWriter, _ *http.Request) { askForToken(w, http.StatusOK, "") })
	mux.HandleFunc(Path, m.serve)
	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("Cache-Control", "no-store")
		sameOrigin.ServeHTTP(w, r)
	})
}

type connected struct{ redis.UniversalClient }

func (c connected) MakeRedisClient() any { return c.UniversalClient }

func (m *monitor) serve(w http.ResponseWriter, r *http.Request) {
	secret, err := m.secretOf(r)
	var role flow.Role
	if err == nil {
		role, err = m.admit(r.Context(), secret)
	}
	switch {
	case err != nil:
		refuse(w, r, err)
	case role == flow.RoleAdmin:
		m.writable.ServeHTTP(w, r)
	case r.Method == http.MethodGet:
		m.readOnly.ServeHTTP(w, r)
	default:
		http.Error(w, "only an admin may change queues and tasks", http.StatusForbidden)
	}
}

// refuse gives a person the form, and a program the reason.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusUnauthorized
	switch {
	case errors.Is(err, errClosed):
		status = http.StatusForbidden
	case errors.Is(err, errNoToken), errors.Is(err, errBadToken):
		w.Header().Set("WWW-Authenticate", "Bearer")
	default:
		http.Error(w, "Redis is out of reach", http.StatusServiceUnavailable)
		return
	}
	switch {
	case strings.HasPrefix(r.URL.Path, Path+"api/"):
		http.Error(w, err.Error(), status)
	case errors.Is(err, errNoToken):
		askForToken(w, status, "")
	default:
		askForToken(w, status, err.Error())
	}
}

// describe says what a task is for. A call's input is left out, as is all of the
// payload of a task that is not Stride's.
func describe(taskType string, payload []byte) string {
	var task struct {
		Workflow string `json:"workflow,omitempty"`
		Run      string `json:"run,omitempty"`
		StartID  string `json:"id,omitempty"`
		Node     string `json:"node,omitempty"`
	}
	if !strings.HasPrefix(taskType, store.TypePrefix) {
		return "(not a task of Stride's)"
	}
	if jsonx.Unmarshal(payload, &task) != nil {
		return "(unreadable)"
	}
	if task.Run == "" {
		task.Run = task.StartID
	}
	task.StartID = ""
	shown, _ := jsonx.Marshal(&task) // strings always encode
	return string(shown)
}
