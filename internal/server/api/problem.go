package api

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step/wire"
	"github.com/stride/stride/internal/store"
)

const problemType = "application/problem+json"

// problemDetails is an error as RFC 9457 has it.
type problemDetails struct {
	Title  string         `json:"title"`
	Status int            `json:"status"`
	Detail string         `json:"detail" doc:"The cause."`
	Errors []flow.Problem `json:"errors,omitempty" doc:"Every fault of a definition."`
}

func refuse(status int, format string, args ...any) *problemDetails {
	return &problemDetails{Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func unavailable() *problemDetails {
	return refuse(http.StatusServiceUnavailable, "Redis is out of reach or not ready; send the call again")
}

// redisFaults are the states in which Redis answers but takes no write, by the
// first word of its error. Each needs an operator.
var redisFaults = map[string]string{
	"OOM":      "Redis is full (OOM): raise its maxmemory or free some",
	"READONLY": "Redis is read-only (READONLY): it is a replica, so finish the failover or point Stride at the primary",
	"MISCONF":  "Redis cannot persist its data (MISCONF): check its disk and its log",
}

// unavailableBecause names the cause where it can do so in words of its own.
func unavailableBecause(err error) *problemDetails {
	if redis.HasErrorPrefix(err, "BUSY "+store.RestoreHold) {
		return refuse(http.StatusServiceUnavailable, "%s; send the call again", store.RestoreHold)
	}
	for prefix, cause := range redisFaults {
		if redis.HasErrorPrefix(err, prefix) {
			return refuse(http.StatusServiceUnavailable, "%s, and then send the call again", cause)
		}
	}
	return unavailable()
}

func (p *problemDetails) Error() string             { return p.Detail }
func (p *problemDetails) GetStatus() int            { return p.Status }
func (p *problemDetails) ContentType(string) string { return problemType }

func (p *problemDetails) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"1"}}
	case http.StatusTooManyRequests:
		return http.Header{"Retry-After": {"3"}}
	default:
		return nil
	}
}

// write answers a request that never reached huma.
func (p *problemDetails) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), p.GetHeaders())
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = writeJSON(w, p) // text and numbers always encode
}

// problemOf passes on the text of a refusal. Any other error may name hosts or
// stored data, and goes only to the log.
func (a *API) problemOf(ctx context.Context, operation string, err error) *problemDetails {
	if p, ok := errors.AsType[*problemDetails](err); ok {
		return p
	}
	if status, refused := wire.StatusOf(err); refused {
		p := refuse(status, "%v", err)
		if definition, ok := errors.AsType[*flow.DefinitionError](err); ok {
			p.Errors = definition.Problems
		}
		return p
	}
	if errors.Is(err, flow.ErrArchived) {
		a.log.Debug("an API call could not read the archive", "operation", operation, "error", err)
		return refuse(http.StatusServiceUnavailable, "the call needs runs that are archived, and this scheduler has no archive (STRIDE_ARCHIVE_URL) or cannot read it now")
	}
	if redisx.Transient(err) || ctx.Err() != nil { // an outage is logged once elsewhere, and a caller may leave
		a.log.Debug("an API call was cut short", "operation", operation, "error", err)
		return unavailableBecause(err)
	}
	a.log.Error("an API call failed", "operation", operation, "error", err)
	return refuse(http.StatusInternalServerError, "the call failed; the scheduler's log says why")
}

// restateHumaError gives huma's refusals of parameters the form of all others.
func restateHumaError(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	causes := make([]string, len(model.Errors))
	for i, cause := range model.Errors {
		causes[i] = fmt.Sprintf("%.60q: %s", cause.Location, cause.Message)
	}
	return refuse(model.Status, "%s: %s", model.Detail, strings.Join(causes, "; ")), nil
}
