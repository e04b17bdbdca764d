package httpcall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/jsonx"
)

const (
	maxReplyBytes       = 1 << 20
	maxFailureBodyBytes = 8 << 10 // every failed attempt keeps one in history
	maxRetryAfter       = 24 * time.Hour
)

// result reads a 2xx reply. The call has had its effect, so a body that cannot be
// read is a failure of the result, which on_error does not route.
func (e *endpoint) result(what string, response *http.Response) (json.RawMessage, error) {
	body, err := e.readBody(response)
	if err != nil {
		return nil, &call.Error{
			Kind: flow.FailureResult, Permanent: errors.Is(err, errLongReply), Status: response.StatusCode,
			Err: fmt.Errorf("%s: status %d, but its body cannot be read: %s", what, response.StatusCode, e.redactor.Text(err.Error())),
		}
	}
	headers := map[string]json.RawMessage{}
	for name, values := range response.Header {
		if !namesCredential(name) {
			headers[strings.ToLower(name)] = jsonx.String(e.redactor.Text(strings.Join(values, ", ")))
		}
	}
	return jsonx.Object(map[string]json.RawMessage{
		"status":  json.RawMessage(strconv.Itoa(response.StatusCode)),
		"headers": jsonx.Object(headers),
		"body":    body,
	}), nil
}

// doubtfulStatuses come from a service that failed partway, or a gateway that may
// have passed the request on. The last two are Cloudflare's.
var doubtfulStatuses = []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout, 520, 524}

// statusError reads a reply outside 2xx.
func (e *endpoint) statusError(ctx context.Context, what string, response *http.Response) error {
	body, _ := e.readBody(response) // the status decides; part of a body will do
	if len(body) > maxFailureBodyBytes {
		text := jsonx.Text(body)
		body = jsonx.String(text[:min(len(text), maxFailureBodyBytes)])
	}
	status := response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s: status %d %s", what, status, http.StatusText(status)))
	if status/100 == 3 {
		message += " (redirects are not followed)"
	}
	wait, invited := retryAfter(response.Header.Get("Retry-After"))
	failure := &call.Error{Err: errors.New(message), Kind: flow.FailureHTTP, RetryAfter: wait, Status: status, Body: body}
	scope := call.ScopeOf(ctx)
	// A service that honours idempotency keys answers 409 while an earlier attempt is still running.
	switch conflict := status == http.StatusConflict; {
	case conflict && scope.Uncertain, slices.Contains(doubtfulStatuses, status):
		failure.Effect = flow.EffectUnknown
	case conflict && scope.Attempt > 1: // a proxy may have answered 503 for a request that it had passed on
	case status/100 == 5, status/100 == 4 && invited, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
	default:
		failure.Permanent = true
	}
	return failure
}

var errLongReply = fmt.Errorf("it is larger than the limit of %d MiB", maxReplyBytes>>20)

// readBody returns what it could read, without the endpoint's credentials. That is
// text, unless the reply is declared as JSON, has no type, or was asked for as JSON.
func (e *endpoint) readBody(response *http.Response) (json.RawMessage, error) {
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(raw) > maxReplyBytes {
		err = errLongReply
	}
	c := contentOf(response.Header)
	body, _, _ := transform.Bytes(unicode.BOMOverride(c.encoding.NewDecoder()), raw) // bad bytes become U+FFFD
	if c.isJSON() || c.mediaType == "" || response.Request.Header.Get("Accept") == jsonType {
		if clean, invalid := jsonx.Clean(body); invalid == nil {
			return e.redactor.JSON(clean), err
		}
	}
	return jsonx.String(e.redactor.Text(string(body))), err
}

// retryAfter reads seconds or a date.
func retryAfter(value string) (wait time.Duration, valid bool) {
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter), true
	}
	seconds, err := strconv.ParseFloat(value, 64) // some services send a fraction
	if valid = err == nil && seconds >= 0; !valid {
		return 0, false
	}
	return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
}
