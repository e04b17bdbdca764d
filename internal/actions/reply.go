package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/call"
	"github.com/stride/stride/internal/jsonx"
)

const (
	maxReplyBytes       = 1 << 20
	maxFailureBodyBytes = 8 << 10 // every failed attempt keeps one in history
	maxRetryAfter       = 24 * time.Hour
)

// result reads a 2xx reply.
func (e *endpoint) result(what string, response *http.Response) (json.RawMessage, error) {
	body, err := e.readBody(response)
	if errors.Is(err, errLongReply) {
		// Permanent, because the call has had its effect.
		return nil, &call.Error{
			Kind: flow.FailureResult, Permanent: true, Status: response.StatusCode,
			Err: fmt.Errorf("%s: status %d, but %w", what, response.StatusCode, err),
		}
	}
	if err != nil {
		return nil, e.networkError(what, err)
	}
	headers := map[string]json.RawMessage{}
	for name, values := range response.Header {
		if !namesSecret(name) {
			headers[strings.ToLower(name)] = jsonx.String(e.redactor.Replace(strings.Join(values, ", ")))
		}
	}
	return jsonx.Object(map[string]json.RawMessage{
		"status":  json.RawMessage(strconv.Itoa(response.StatusCode)),
		"headers": jsonx.Object(headers),
		"body":    jsonOrText(body),
	}), nil
}

// statusError reads a reply outside 2xx.
func (e *endpoint) statusError(what string, response *http.Response) error {
	body, _ := e.readBody(response) // the status decides; part of a body will do
	status := response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s: status %d %s", what, status, http.StatusText(status)))
	if status/100 == 3 {
		message += " (redirects are not followed)"
	}
	retried := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status/100 == 5
	return &call.Error{
		Err: errors.New(message), Kind: flow.FailureHTTP, Permanent: !retried,
		RetryAfter: retryAfter(response.Header.Get("Retry-After")),
		Status:     status, Body: jsonOrText(body[:min(len(body), maxFailureBodyBytes)]),
	}
}

var errLongReply = fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)

// readBody returns what it could read, without the endpoint's credentials.
func (e *endpoint) readBody(response *http.Response) (string, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		err = errLongReply
	}
	return e.redactor.Replace(string(body)), err
}

func jsonOrText(body string) json.RawMessage {
	if clean, err := jsonx.Clean([]byte(body)); err == nil {
		return clean
	}
	return jsonx.String(body)
}

// retryAfter reads seconds or a date, and gives zero for anything else.
func retryAfter(value string) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	seconds, _ := strconv.ParseUint(value, 10, 32) // saturates on overflow
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
