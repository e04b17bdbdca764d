// Package httpcall is the built-in `http` action, and posts the webhooks of notifications.
package httpcall

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
)

type httpAction struct {
	endpoints map[string]*endpoint // by the variable that configures each
	transport *http.Transport
}

// HTTP returns the `http` action, which reaches only the given endpoints. It
// follows no redirect: one could carry credentials elsewhere, or turn a POST
// into a GET that reports success.
func HTTP(endpoints map[string]tasks.Endpoint) (tasks.Handler, error) {
	checked, err := named.Index(named.Endpoint, endpoints, func(name string, config tasks.Endpoint) (*endpoint, error) {
		return newEndpoint(name, config)
	})
	if err != nil {
		return tasks.Handler{}, err
	}
	a := &httpAction{endpoints: checked, transport: newTransport()}
	return call.NewHandler[tasks.Handler](call.Spec{Name: "http", Run: a.run, Breaker: a.breaker}), nil
}

// breaker names none for an unknown endpoint, so that input cannot grow the set.
func (a *httpAction) breaker(input json.RawMessage) string {
	with, _ := jsonx.Members(input) // run reports bad input
	if e := a.endpoints[named.Endpoint.Variable(jsonx.Text(with["endpoint"]))]; e != nil {
		return e.name
	}
	return ""
}

func (a *httpAction) run(ctx context.Context, input json.RawMessage) (json.RawMessage, error) {
	with, err := parseInput(input)
	if err != nil {
		return nil, badInput(err)
	}
	variable := named.Endpoint.Variable(with.endpoint)
	e := a.endpoints[variable]
	if e == nil {
		return nil, call.Unoffered(fmt.Sprintf("this worker has no endpoint %q: set %s to its base URL", with.endpoint, variable))
	}
	ctx, cancel := despiteRevocation(ctx)
	defer cancel()
	request, err := e.request(sendOnce(ctx), with)
	if err != nil {
		return nil, badInput(err)
	}
	request.Header.Set("Idempotency-Key", tasks.IdempotencyKey(ctx))
	if with.callback > 0 {
		request.Header.Set("Stride-Callback", tasks.CallbackToken(ctx))
	}
	trace.SpanFromContext(ctx).SetAttributes(attribute.String("stride.endpoint", e.name))
	what := fmt.Sprintf("%s to endpoint %q", request.Method, e.name)
	response, err := e.send(a.transport, what, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if with.callback > 0 {
		return nil, tasks.Later(with.callback)
	}
	return e.result(what, response)
}

// despiteRevocation keeps a request going when its node is cancelled: cut off,
// it could have its effect with nobody hearing of it.
func despiteRevocation(parent context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := parent.Deadline()
	if !limited {
		return parent, func() {}
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(parent), deadline)
	stop := context.AfterFunc(parent, func() {
		if _, revoked := errors.AsType[*exec.Revoked](context.Cause(parent)); !revoked {
			cancel()
		}
	})
	return ctx, func() { stop(); cancel() }
}

// send returns a 2xx response, which the caller closes.
func (e *endpoint) send(transport *http.Transport, what string, request *http.Request) (*http.Response, error) {
	injectTrace(request.Context(), request.Header)
	span := trace.SpanFromContext(request.Context())
	span.SetAttributes(attribute.String("http.request.method", request.Method))
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, e.networkError(request.Context(), what, err)
	}
	span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, e.statusError(request.Context(), what, response)
	}
	return response, nil
}

func badInput(err error) error {
	return &call.Error{
		Err: fmt.Errorf(`input of "http": %w`, err), Kind: flow.FailureInput, Permanent: true, Miswritten: errors.Is(err, errUnknownField),
	}
}

// networkError says that a call had no effect only if it never got a connection.
func (e *endpoint) networkError(ctx context.Context, what string, err error) error {
	failure := &call.Error{Kind: flow.FailureNetwork, Effect: flow.EffectNone, Err: errors.New(what + ": " + e.redactor.Text(err.Error()))}
	if progressOf(ctx).connected.Load() {
		failure.Effect = flow.EffectUnknown
	}
	return failure
}

// injectTrace sets traceparent, making up an unsampled trace if there is none.
func injectTrace(ctx context.Context, header http.Header) {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		var config trace.SpanContextConfig
		_, _ = rand.Read(config.TraceID[:]) // never fails
		_, _ = rand.Read(config.SpanID[:])
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(config))
	}
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(header))
}
