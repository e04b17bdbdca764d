package api

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/danielgtaylor/huma/v2"
)

// call is one request. Handlers are its methods.
type call struct {
	caller
	backend
	api      *API
	request  *http.Request
	writer   http.ResponseWriter
	recorder recorder
	subject  string // for the log, where the path does not say what the call is about
}

type callKey struct{}

// answer is how huma wants a response.
type answer[T any] struct {
	Status int
	Body   T
}

// noContent is the answer 204.
type noContent struct{}

func ok[T any](body T, err error) (*answer[T], error) { return &answer[T]{http.StatusOK, body}, err }

// Paging is exported, as are all embedded parameters, because huma skips what is not.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"The most items that the page may hold."`
}

// route registers a handler.
func route[I, O any](a *API, op huma.Operation, handle func(*call, context.Context, *I) (*O, error)) {
	a.describe(&op)
	// huma would decode a body that it knew of through float64 and by its
	// Content-Type. So handlers read bodies, and the document is told afterwards.
	body := op.RequestBody
	op.RequestBody = nil
	huma.Register(a.huma, op, func(ctx context.Context, in *I) (out *O, err error) {
		c := ctx.Value(callKey{}).(*call)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				err = a.problemOf(ctx, op.OperationID, err)
			}
		}()
		if c.client == nil {
			return nil, unavailable()
		}
		if out, err = handle(c, ctx, in); err == nil {
			err = c.redact(ctx, out)
		}
		return out, err
	})
	switch item := a.huma.OpenAPI().Paths[op.Path]; op.Method {
	case http.MethodPost:
		item.Post.RequestBody = body
	case http.MethodPut:
		item.Put.RequestBody = body
	}
}
