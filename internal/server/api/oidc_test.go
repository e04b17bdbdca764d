package api_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/stride/stride/internal/server/api"
	"github.com/stride/stride/internal/server/sso"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/scheduler"
)

const (
	publicURL    = "https://stride.example.com"
	clientSecret = "secret-of-the-client"
)

type claims = map[string]any

// provider gives an ID token for each code once, and only with its PKCE verifier.
type provider struct {
	*httptest.Server
	key   *ecdsa.PrivateKey
	codes sync.Map // string -> issued
}

type issued struct{ challenge, token string }

func newKey(t *testing.T) *ecdsa.PrivateKey {
	return stridetest.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
}

func newProvider(t *testing.T) *provider {
	p, mux := &provider{key: newKey(t)}, http.NewServeMux()
	keys := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "k", Algorithm: oidc.ES256}}}
	mux.Handle("/", keys)
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, secret, _ := r.BasicAuth()
		stored, _ := p.codes.LoadAndDelete(r.FormValue("code"))
		grant, _ := stored.(issued)
		if secret != clientSecret || grant.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token": "a", "token_type": "Bearer", "id_token": %q}`, grant.token)
	})
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	keys.SetIssuer(p.URL)
	return p
}

// authorize plays a person's visit to the provider, and returns the way back.
func (p *provider) authorize(t *testing.T, begun apitest.Reply, person claims) string {
	asked := stridetest.Must(url.Parse(begun.Want(http.StatusSeeOther).Header.Get("Location")))(t).Query()
	all := claims{"iss": p.URL, "aud": asked.Get("client_id"), "sub": "1", "nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, person)
	code := rand.Text()
	p.codes.Store(code, issued{asked.Get("code_challenge"), oidctest.SignIDToken(p.key, "k", oidc.ES256, string(stridetest.Must(json.Marshal(all))(t)))})
	return strings.TrimPrefix(asked.Get("redirect_uri"), publicURL) + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

func (p *provider) serve(t *testing.T, redis *redistest.Server, settings scheduler.OIDC) *stack {
	settings.Issuer, settings.ClientID, settings.ClientSecret = p.URL, "stride", clientSecret
	return startSchedulerOn(t, redis, scheduler.Config{AdminToken: apitest.Token, Console: scheduler.Console{PublicURL: publicURL, OIDC: settings}})
}

func (p *provider) logIn(s *stack, person claims) apitest.Reply {
	begun := s.visitor().Get("/v1/session/oidc")
	return s.WithCookies(begun).Get(p.authorize(s.t, begun, person))
}

func ann(more claims) claims {
	person := claims{"email": "Ann@example.com", "email_verified": true}
	maps.Copy(person, more)
	return person
}

func wantLoginError(t *testing.T, reply apitest.Reply, word string) {
	t.Helper()
	if to := reply.Want(http.StatusSeeOther).Header.Get("Location"); to != "/#login_error="+word || len(reply.Cookies()) > 0 {
		t.Errorf("went to %s with the cookies %v, want the error %s", to, reply.Cookies(), word)
	}
}

func TestOIDCGivesRolesByGroup(t *testing.T) {
	t.Parallel()
	p, settings := newProvider(t), scheduler.OIDC{Domains: []string{"example.com"}, AdminGroups: []string{"platform"}, ViewerGroups: []string{"audit"}}
	s := p.serve(t, redistest.Start(t), settings)
	s.visitor().Get("/v1/session").Want(http.StatusOK, `"logins":["token","oidc"]`)
	for want, groups := range map[string]any{
		`"groups":[],"role":"approver"`:                []string{},
		`"groups":["admin"],"role":"approver"`:         "admin",
		`"groups":["audit","sales"],"role":"viewer"`:   []string{"sales", "audit"},
		`"groups":["audit","platform"],"role":"admin"`: []string{"audit", "platform"},
	} {
		browser := s.WithCookies(p.logIn(s, ann(claims{"groups": groups})))
		browser.Get("/v1/session").Want(http.StatusOK, `"name":"ann@example.com",`+want)
		browser.As("bob").Get("/v1/me").Want(http.StatusForbidden)
	}

	other := p.serve(t, s.redis, settings)
	begun := s.visitor().Get("/v1/session/oidc?next=" + url.QueryEscape("/runs/po%2F17;x"))
	done := other.WithCookies(begun).Get(p.authorize(t, begun, ann(claims{"groups": []string{"managers"}})))
	if to := done.Header.Get("Location"); to != "/#/runs/po%2F17;x" {
		t.Errorf("the login ended at %s", to)
	}
	s.WithCookies(done).Post("/v1/approvals/"+s.ask(s.As("bob"), "a")+"/approve", "").Want(http.StatusOK, `"actor":"ann@example.com"`)
	startSchedulerOn(t, s.redis, scheduler.Config{Console: scheduler.Console{PublicURL: publicURL}}).WithCookies(done).Get("/v1/me").Want(http.StatusUnauthorized)
}

func TestAPersonDecidesWhateverTheCaseOfTheirAddress(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	s := p.serve(t, redistest.Start(t), scheduler.OIDC{Domains: []string{"example.com"}})
	s.Put("/v1/workflows/ask", `{name: ask, start: a, nodes: {a: {type: approval, rule: all, assignees: ["user:ANN@example.com", "user:bob@example.com"]}}}`).Want(http.StatusOK)
	approve := "/v1/approvals/" + settle(s.Caller, `{"workflow": "ask"}`).WaitingOn[0].ID + "/approve"
	s.WithCookies(p.logIn(s, ann(nil))).Post(approve, "").Want(http.StatusOK, `"actor":"ann@example.com"`)
	bob := apitest.Read[struct{ Secret string }](s.Post("/v1/tokens", `{"name": "Bob@example.com", "role": "approver"}`), http.StatusCreated)
	s.With("Authorization", "Bearer "+bob.Secret).As("BOB@example.com").Post(approve, "").Want(http.StatusOK, `"actor":"bob@example.com"`)
}

func TestOIDCReadsOtherClaims(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	s := p.serve(t, redistest.Start(t), scheduler.OIDC{NameClaim: "https://example.com/login", GroupsClaim: "realm.roles", ApproverGroups: []string{"staff"}})
	person := claims{"https://example.com/login": "Ann", "realm": claims{"roles": []string{"staff"}}}
	s.WithCookies(p.logIn(s, person)).Get("/v1/me").Want(http.StatusOK, `"name":"Ann","groups":["staff"],"role":"approver"`)
	person["realm"] = claims{"roles": []string{"guests"}}
	wantLoginError(t, p.logIn(s, person), "forbidden")
}

func TestOIDCRefusesWhatItCannotTrust(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	s := p.serve(t, redistest.Start(t), scheduler.OIDC{Domains: []string{"example.com"}})
	for word, faults := range map[string][]claims{
		"denied":   {{"nonce": "another"}, {"aud": "another"}, {"iss": "https://another.example.com"}, {"exp": 1}},
		"identity": {{"email": nil}, {"email_verified": false}, {"email_verified": nil}, {"email": "a\nb"}, {"groups": 7}},
	} {
		for _, fault := range faults {
			wantLoginError(t, p.logIn(s, ann(fault)), word)
		}
	}
	mine, theirs := s.visitor().Get("/v1/session/oidc"), s.visitor().Get("/v1/session/oidc")
	back := p.authorize(t, theirs, ann(nil))
	wantLoginError(t, s.visitor().Get(back), "expired")
	wantLoginError(t, s.WithCookies(mine).Get(back), "expired")
	s.WithCookies(s.WithCookies(theirs).Get(back)).Get("/v1/me").Want(http.StatusOK)
	wantLoginError(t, s.WithCookies(theirs).Get(back), "denied") // the code is spent
	wantLoginError(t, s.WithCookies(mine).Get(p.authorize(t, mine, ann(nil))+"&error=access_denied"), "denied")

	p.key = newKey(t)
	wantLoginError(t, p.logIn(s, ann(nil)), "denied")
	back = p.authorize(t, mine, ann(nil))
	p.Close()
	wantLoginError(t, s.WithCookies(mine).Get(back), "unavailable")
	if s.log.has(clientSecret) || !s.log.has("STRIDE_OIDC_NAME_CLAIM") {
		t.Error("the log holds the client's secret, or lacks a cause")
	}
}

func TestBadConsoleSettingsAreNamed(t *testing.T) {
	for setting, cfg := range map[string]api.Console{
		"STRIDE_JAEGER_URL":     {JaegerURL: "javascript:alert(1)"},
		"STRIDE_PUBLIC_URL":     {OIDC: sso.Config{Issuer: "https://id.example.com", ClientID: "stride"}},
		"STRIDE_OIDC_ISSUER":    {PublicURL: publicURL, OIDC: sso.Config{Issuer: "http://id.example.com", ClientID: "stride"}},
		"STRIDE_OIDC_CLIENT_ID": {PublicURL: publicURL, OIDC: sso.Config{Issuer: "https://id.example.com"}},
	} {
		if err := api.New(t.Context(), apitest.Token, nil).Configure(cfg); err == nil || !strings.Contains(err.Error(), setting) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestOIDCAdmitsNoOneByDefault(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	open := api.Console{PublicURL: publicURL, OIDC: sso.Config{Issuer: p.URL, ClientID: "stride"}}
	if err := api.New(t.Context(), apitest.Token, nil).Configure(open); err == nil || !strings.Contains(err.Error(), "STRIDE_OIDC_DOMAINS") {
		t.Errorf("settings that admit everyone gave %v", err)
	}
	s := p.serve(t, redistest.Start(t), scheduler.OIDC{AdminGroups: []string{"platform"}, ViewerGroups: []string{"audit"}})
	wantLoginError(t, p.logIn(s, ann(claims{"groups": []string{"sales"}})), "forbidden")
	wantLoginError(t, p.logIn(s, ann(claims{"_claim_names": claims{"groups": "src1"}, "_claim_sources": claims{"src1": claims{"endpoint": p.URL}}})), "identity")

	login := p.logIn(s, ann(claims{"groups": []string{"audit"}}))
	s.WithCookies(login).Get("/v1/me").Want(http.StatusOK, `"role":"viewer"`)
	p.serve(t, s.redis, scheduler.OIDC{AdminGroups: []string{"platform"}}).WithCookies(login).Get("/v1/me").Want(http.StatusUnauthorized)
}
