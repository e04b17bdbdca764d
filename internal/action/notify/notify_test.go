package notify_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/exec"
	"github.com/stride/stride/internal/action/notify"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/stridetest"
)

// rig makes attempts at the action as a worker does.
type rig struct {
	*notify.Notifier
	t        *testing.T
	executor *exec.Executor
	log      bytes.Buffer
	store    *store.Store // only for mail
}

func newRig(t *testing.T, channels map[string]notify.Channel) *rig {
	r := &rig{t: t}
	r.Notifier = stridetest.Must(notify.New(channels, "https://stride.test/app/", slog.New(slog.NewTextHandler(&r.log, nil))))(t)
	r.executor = stridetest.Must(exec.New(r.Handler()))(t)
	return r
}

func (r *rig) attempt(key string, note flow.Notification) exec.Outcome {
	input := stridetest.Must(json.Marshal(note))(r.t)
	return r.executor.Run(r.t.Context(), exec.Call{Action: flow.NotifyAction, Key: key, Input: input})
}

func (r *rig) send(key string, note flow.Notification) {
	r.t.Helper()
	if outcome := r.attempt(key, note); outcome.Result == nil {
		r.t.Fatalf("%+v: %+v", outcome, outcome.Failure)
	}
}

func requireFailure(t *testing.T, outcome exec.Outcome, permanent bool, cause string) {
	t.Helper()
	if outcome.Failure == nil || outcome.Permanent != permanent || !strings.Contains(outcome.Failure.Message, cause) {
		t.Fatalf("want permanent=%v and %q, got %+v: %+v", permanent, cause, outcome, outcome.Failure)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func verify(secret string, body []byte, r *http.Request) error {
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.Verify(body, r.Header)
}

func TestWebhooksAreSignedAndKeepTheirIDOnARetry(t *testing.T) {
	const plain = "a plain secret"
	encoded := "whsec_" + base64.StdEncoding.EncodeToString([]byte(plain))
	const want = `{"type":"approval.requested","channel":"Ops-Hook","run":"r","workflow":"w","data":{"amount":10.50}}`
	for _, secret := range []string{plain, encoded} {
		ids := make(chan string, 3)
		url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if err := verify(encoded, body, r); err != nil || string(body) != want || r.Header.Get("Content-Type") != "application/json" {
				t.Errorf("%s, %v: %v", body, r.Header, err)
			}
			ids <- r.Header.Get("webhook-id")
		})
		r := newRig(t, map[string]notify.Channel{"ops_hook": {URL: url, Secret: secret}})
		for _, key := range []string{"a", "a", "b"} {
			r.send(key, flow.Notification{
				Type: flow.NotifyRequested, Channel: "Ops-Hook", Run: "r", Workflow: "w", Data: json.RawMessage(`{"amount":10.50}`),
			})
		}
		if first, retry, other := <-ids, <-ids, <-ids; first != retry || first == other || r.log.Len() > 0 {
			t.Errorf("IDs %q, %q and %q; log: %s", first, retry, other, &r.log)
		}
	}
}

func TestWithNoSecretAWebhookGoesUnsignedAfterAWarning(t *testing.T) {
	headers := make(chan http.Header, 1)
	r := newRig(t, map[string]notify.Channel{"ops": {URL: serve(t, func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header })}})
	r.send("k", flow.Notification{Channel: "ops"})
	if h := <-headers; h.Get("webhook-id") == "" || h.Get("webhook-signature") != "" || !strings.Contains(r.log.String(), "STRIDE_CHANNEL_OPS_SECRET") {
		t.Errorf("%v; log: %s", h, &r.log)
	}
}

func TestAWebhooksStatusDecidesOnARetry(t *testing.T) {
	for status, permanent := range map[int]bool{307: true, 400: true, 401: false, 403: false, 408: false, 429: false, 503: false} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			if status > http.StatusForbidden {
				w.Header().Set("Retry-After", "7")
			}
			http.Error(w, "cannot POST "+r.URL.Path, status)
		})
		outcome := newRig(t, map[string]notify.Channel{"ops": {URL: url + "/hooks/hunter2"}}).attempt("k", flow.Notification{Channel: "ops"})
		requireFailure(t, outcome, permanent, fmt.Sprintf(`channel "ops": status %d`, status))
		if body := string(outcome.Failure.Body); (outcome.RetryAfter == 7*time.Second) != (status > http.StatusForbidden) ||
			!strings.Contains(body, "cannot POST [redacted]") {
			t.Errorf("%d: retry after %v, with %s", status, outcome.RetryAfter, body)
		}
	}
}

func TestEachChannelHasItsOwnBreaker(t *testing.T) {
	r := newRig(t, map[string]notify.Channel{
		"down": {URL: serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })},
		"up":   {URL: serve(t, func(http.ResponseWriter, *http.Request) {})},
	})
	for range 10 {
		requireFailure(t, r.attempt("k", flow.Notification{Channel: "down"}), false, "502")
	}
	requireFailure(t, r.attempt("k", flow.Notification{Channel: "DOWN"}), false, "is open")
	r.send("k", flow.Notification{Channel: "up"})
	if got := r.attempt("k", flow.Notification{Channel: "no-such"}); !got.Unoffered || !strings.Contains(got.Reason, "STRIDE_CHANNEL_NO_SUCH") {
		t.Errorf("%+v", got)
	}
}

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	const server = "smtp://u:hunter2@mail.test?from=a@b.test"
	for channel, cause := range map[notify.Channel]string{
		{URL: "ftp://u:hunter2@a.test"}:                  "expected an http",
		{URL: "smtp://u:hunter2/@a.test"}:                "escaped",
		{URL: "smtp://u:hunter2@a.test"}:                 "?from=",
		{URL: "smtp://a.test:99999?from=a@b.test"}:       "port",
		{URL: "smtps://a.test?from=a@b.test&tls=none"}:   "always",
		{URL: server + "&hunter2=1"}:                     "parameters",
		{URL: server + "&domain=@b.test"}:                "domain",
		{URL: server + "&tls=maybe"}:                     "starttls or none",
		{URL: server + "&tls=none"}:                      "in the clear",
		{URL: server, Secret: "hunter2"}:                 "only a webhook",
		{URL: "http://a.test", Secret: "whsec_hunter2!"}: "STRIDE_CHANNEL_OPS_SECRET",
	} {
		_, err := notify.New(map[string]notify.Channel{"ops": channel}, "", slog.Default())
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || !strings.Contains(text, "STRIDE_CHANNEL_OPS") || strings.Contains(text, "hunter2") {
			t.Errorf("%+v: %v", channel, err)
		}
	}
	for _, public := range []string{"stride.test", "https://u:p@stride.test", "https://stride.test?a"} {
		if _, err := notify.New(nil, public, slog.Default()); !strings.Contains(fmt.Sprint(err), "STRIDE_PUBLIC_URL") {
			t.Errorf("%s: %v", public, err)
		}
	}
}
