package httpcall_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stride/stride/internal/jsonx"
)

// key has what each encoding changes, around a core that only base64 does.
const key = "sk/live+Zm9vYmFy&Q=="

// echoes returns the body of a result, and of a failure, for a reply of the given JSON.
func echoes(t *testing.T, target string, headers http.Header, reply string) []string {
	f := newService(t, target, headers, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.Method == http.MethodPut {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, reply)
	})
	return []string{string(jsonx.Member(f.call(``).Result, "body")), string(f.call(`"method":"PUT"`).Failure.Body)}
}

func TestACredentialIsRedactedInAnyOrdinaryEncoding(t *testing.T) {
	nested, _ := json.Marshal(strings.ReplaceAll(key, "/", `\/`))
	for _, encoded := range []string{
		key, strings.ReplaceAll(key, "/", `\/`), strings.ReplaceAll(key, "=", `\u003d`), strings.ReplaceAll(key, "+", `\u002B`),
		url.QueryEscape(key), url.PathEscape(key), url.QueryEscape(url.QueryEscape(key)), strings.ReplaceAll(key, "/", "%2f"),
		html.EscapeString(key), strings.ReplaceAll(key, "/", "&#x2F;"), strings.ReplaceAll(key, "&", `\u0026amp;`),
		strings.Trim(string(nested), `"`),
		base64.StdEncoding.EncodeToString([]byte(key)), base64.RawURLEncoding.EncodeToString([]byte(key)),
	} {
		for _, got := range echoes(t, "http://HOST", http.Header{"Authorization": {"Bearer " + key}}, `{"got":"is `+encoded+`!","n":1.10}`) {
			if got != `{"got":"is [redacted]!","n":1.10}` {
				t.Errorf("%s: %s", encoded, got)
			}
		}
	}
}

func TestEveryConfiguredValueIsSecret(t *testing.T) {
	const value = "Zm9vYmFy4QUJDRA7x"
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+value))
	for target, headers := range map[string]http.Header{
		"http://HOST/1": {"X-Nextcloud-Token": {value}}, "http://HOST/2": {"X-Pagerduty-Token": {value}},
		"http://HOST/3": {"X-Whatever": {value}}, "http://HOST/4": {"Authorization": {basic}},
		"http://HOST/5": {"Authorization": {`Token token="` + value + `"`}}, "http://HOST/6": {"Cookie": {"a=b; id=" + value}},
		"http://HOST?code=" + value: nil, "http://HOST/hooks/" + value: nil,
		"http://" + value + ":@HOST": nil, "http://ann:" + value + "@HOST": nil,
	} {
		for _, got := range echoes(t, target, headers, `"`+value+`"`) {
			if got != `"[redacted]"` {
				t.Errorf("%s, %v: %s", target, headers, got)
			}
		}
	}
}

func TestShortAndCommonValuesAreLeftInResults(t *testing.T) {
	const reply = `{"type":"application/json","n":2,"on":"2024-06-20","env":"production","kind":"Bearer","ttl":3600,` +
		`"next":"/v1/payment_intents?region=eu-west-1","by":"administrator","agent":"acme-billing/1.0"}`
	headers := http.Header{
		"Accept": {"application/json"}, "X-Format": {"application/json"}, "X-Version": {"2"}, "X-Api-Date": {"2024-06-20"}, "X-Env": {"production"},
		"Authorization": {"Bearer " + key}, "X-Session-Ttl": {"3600"}, "User-Agent": {"acme-billing/1.0"},
	}
	for _, got := range echoes(t, "http://administrator:hunter2@HOST/v1/payment_intents?region=eu-west-1", headers, reply) {
		if got != reply {
			t.Errorf("got %s", got)
		}
	}
}

func TestOnlyPagingHeadersMayBeNamedLikeCredentials(t *testing.T) {
	f := newFinance(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"X-Nextcloud-Token", "X-Pagerduty-Token", "X-Next-Auth-Secret"} {
			w.Header().Set(name, "fresh")
		}
		for _, name := range []string{"Nextpagetoken", "X-Ms-Continuationtoken", "X-Ms-Continuation-Nextrowkey", "Idempotency-Key", "X-Ratelimit-Remaining-Tokens"} {
			w.Header().Set(name, "kept")
		}
	})
	if got := string(f.call(``).Result); strings.Contains(got, "fresh") || strings.Count(got, "kept") != 5 {
		t.Error(got)
	}
}

func TestWordsInCapitalsAreLeftInResults(t *testing.T) {
	const reply = `{"status":"APPROVED","env":"PRODUCTION","next":"/odata/API_BUSINESS_PARTNER/Customers"}`
	for _, got := range echoes(t, "http://HOST/odata/API_BUSINESS_PARTNER?status=APPROVED", http.Header{"X-Env": {"PRODUCTION"}}, reply) {
		if got != reply {
			t.Errorf("got %s", got)
		}
	}
}
