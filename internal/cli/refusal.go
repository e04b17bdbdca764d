package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
)

// refusal is an RFC 9457 problem from the API.
type refusal struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`

	raw []byte
	fix string
}

func (r *refusal) Error() string { return joinFilled([]string{safe(r.Detail), r.fix}, "\n") }

const mayHaveTakenEffect = "The command may have taken effect. " +
	"Repeat a start, a fork or a batch only with --id, a signal with --key, and a retry or skip with --incident"

func (r *remote) refused(request *http.Request, status int, body []byte) error {
	problem := &refusal{raw: body}
	if json.Unmarshal(body, problem) != nil || problem.Status != status || problem.Detail == "" {
		return r.notStride(status)
	}
	switch {
	case status == http.StatusUnauthorized && r.token == "":
		problem.fix = "Set STRIDE_TOKEN to your token or the scheduler's STRIDE_ADMIN_TOKEN, or run this where `stride dev` was started"
	case status == http.StatusUnauthorized:
		problem.fix = "Check that STRIDE_TOKEN is the token of the scheduler at " + r.base
	case status == http.StatusTooManyRequests:
		problem.fix = "Nothing was done. Try again in a few seconds"
	case status == http.StatusServiceUnavailable && request.Method != http.MethodGet:
		problem.fix = mayHaveTakenEffect
	}
	return problem
}

// withFix adds advice to an error if it is a refusal with this status.
func withFix(err error, fix string, status int) error {
	if problem, ok := errors.AsType[*refusal](err); ok && problem.Status == status {
		problem.fix = fix
	}
	return err
}

func (r *remote) notStride(status int) error {
	return fmt.Errorf("%s answered %d %s, but not as Stride would\nCheck that STRIDE_URL is a scheduler's address",
		r.base, status, http.StatusText(status))
}

func (r *remote) unanswered(request *http.Request, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return fmt.Errorf("nothing answers at %s: %w\nStart Stride with `stride dev`, or set STRIDE_URL to your scheduler", r.base, failed.Err)
	}
	if request.Method != http.MethodGet {
		err = fmt.Errorf("%w\n%s", err, mayHaveTakenEffect)
	}
	return fmt.Errorf("call %s: %w", r.base, err)
}
