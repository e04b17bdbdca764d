package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/scheduler"
)

func (s *stack) visitor() apitest.Caller { return s.With("Authorization") }

func (s *stack) logIn(token string) apitest.Reply {
	return s.visitor().Post("/v1/session", fmt.Sprintf(`{"token": %q}`, token)).Want(http.StatusOK)
}

func TestSessionWorksOnEverySchedulerUntilItEnds(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	rotated := startSchedulerOn(t, s.redis, scheduler.Config{AdminToken: "another"})
	s.visitor().Get("/v1/session").Want(http.StatusOK, `{"user":null,"logins":["token"]}`)
	refused(t, s.visitor().Post("/v1/session", `{"token": "a guess"}`), http.StatusUnauthorized, "not valid")
	refused(t, s.visitor().Post("/v1/session", ""), http.StatusUnprocessableEntity, "either token or link")
	refused(t, s.visitor().Post("/v1/session", strings.Repeat(" ", 9<<10)), http.StatusRequestEntityTooLarge, "8 KiB")

	ann := s.token("ann", flow.RoleApprover, "managers")
	login := s.logIn(ann.Secret+"\n").Want(http.StatusOK, `"name":"ann","groups":["managers"],"role":"approver","can":["start","decide"]`)
	cookie := login.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure {
		t.Errorf("got the cookie %v", cookie)
	}
	keys := s.redis.Client().Keys(t.Context(), "*:session:*").Val()
	if len(keys) != 1 {
		t.Fatalf("the sessions are %q", keys)
	}
	kept := keys[0] + s.redis.Client().Get(t.Context(), keys[0]).Val()
	if lasts := s.redis.Client().TTL(t.Context(), keys[0]).Val(); lasts <= 0 || lasts > 12*time.Hour || strings.Contains(kept, cookie.Value) || strings.Contains(kept, ann.Secret) {
		t.Errorf("Redis keeps %s for %v", kept, lasts)
	}
	if caching := rotated.WithCookies(login).Get("/v1/me").Want(http.StatusOK, `"name":"ann"`).Header.Get("Cache-Control"); caching != "no-store" {
		t.Errorf("Cache-Control is %q", caching)
	}
	s.With("Authorization", "Bearer "+cookie.Value).Get("/v1/me").Want(http.StatusUnauthorized)

	second := s.logIn(ann.Secret)
	s.WithCookies(login).Send(http.MethodDelete, "/v1/session", nil).Want(http.StatusNoContent)
	refused(t, rotated.WithCookies(login).Get("/v1/me"), http.StatusUnauthorized, "log in again")
	rotated.WithCookies(second).Get("/v1/me").Want(http.StatusOK)
	s.Send(http.MethodDelete, "/v1/tokens/"+ann.ID, nil).Want(http.StatusNoContent)
	rotated.WithCookies(second).Get("/v1/me").Want(http.StatusUnauthorized)
	rotated.WithCookies(second).Get("/v1/session").Want(http.StatusOK, `"user":null`)

	first := s.logIn(apitest.Token).Want(http.StatusOK, `"design"`)
	s.WithCookies(first).Get("/v1/tokens").Want(http.StatusOK)
	rotated.WithCookies(first).Get("/v1/tokens").Want(http.StatusUnauthorized)
	if s.log.has(cookie.Value) || s.log.has(ann.Secret) || !s.log.has(`actor=ann token=`+ann.ID+` role=approver operation="POST /v1/session"`) {
		t.Error("the log holds a secret, or lacks the login")
	}
}

func TestCookieHasOnlyItsTokensRights(t *testing.T) {
	s := newStack(t)
	s.ask(s.As("bob"), "a")
	eve := s.WithCookies(s.logIn(s.token("eve", flow.RoleApprover).Secret))
	eve.As("alice", "managers").Post("/v1/approvals/a~5/approve", "").Want(http.StatusForbidden, "Stride-Actor")
	eve.Get("/v1/runs/a").Want(http.StatusNotFound)
	eve.Post("/v1/drafts/validate", nap).Want(http.StatusForbidden)
	eve.Get("/asynq/").Want(http.StatusForbidden)

	root := s.WithCookies(s.logIn(s.token("root", flow.RoleAdmin, "legal").Secret))
	root.As("alice").Get("/v1/me").Want(http.StatusOK, `"name":"alice"`)
	root.Get("/v1/approvals").Want(http.StatusOK, "a~5")
	root.Get("/v1/approvals?mine=true").Want(http.StatusOK, `"items":[]`)
	s.token("max", flow.RoleAdmin, "managers").Get("/v1/approvals?mine=true").Want(http.StatusOK, "a~5")
}

func TestAnotherOriginCannotUseOrChangeASession(t *testing.T) {
	t.Parallel()
	s := startSchedulerOn(t, redistest.Start(t), scheduler.Config{AdminToken: apitest.Token, Console: scheduler.Console{PublicURL: "https://stride.example.com"}})
	login := s.logIn(apitest.Token)
	if cookie := login.Cookies()[0]; !cookie.Secure || !strings.HasPrefix(cookie.Name, "__Host-") {
		t.Errorf("behind https the cookie is %v", cookie)
	}
	for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://wiki.example.com"}, {"Origin", "null"}} {
		page := s.WithCookies(login).With(from[0], from[1])
		refused(t, page.Put("/v1/workflows/nap", nap), http.StatusForbidden, "another origin")
		page.Post("/v1/session", `{"token": "`+apitest.Token+`"}`).Want(http.StatusForbidden)
		page.Send(http.MethodDelete, "/v1/session", nil).Want(http.StatusForbidden)
	}
	s.Get("/v1/workflows/nap").Want(http.StatusNotFound)
	s.WithCookies(login).With("Origin", "https://stride.example.com").Put("/v1/workflows/nap", nap).Want(http.StatusOK)
	s.With("Sec-Fetch-Site", "cross-site").Put("/v1/workflows/nap", nap).Want(http.StatusOK) // no browser adds a token by itself
}

func TestLoginLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	linkOf := func(c apitest.Caller) string {
		code, found := strings.CutPrefix(apitest.Read[struct{ Path string }](c.Post("/v1/session/links", ""), http.StatusCreated).Path, "/#login=")
		if !found {
			t.Fatalf("the secret of %s is not in a fragment", code)
		}
		return fmt.Sprintf(`{"link": %q}`, code)
	}
	link := linkOf(s.Caller)
	login := s.visitor().With("X-Forwarded-Proto", "https").Post("/v1/session", link).Want(http.StatusOK, `"role":"admin"`)
	if !login.Cookies()[0].Secure {
		t.Error("the cookie of an https request is not Secure")
	}
	refused(t, s.visitor().Post("/v1/session", link), http.StatusUnauthorized, "has been used")
	s.visitor().Post("/v1/session", fmt.Sprintf(`{"link": %q}`, login.Cookies()[0].Value)).Want(http.StatusUnauthorized)
	refused(t, s.WithCookies(login).Post("/v1/session/links", ""), http.StatusForbidden, "a session cannot")

	ann := s.token("ann", flow.RoleViewer)
	link = linkOf(ann.Caller)
	s.Send(http.MethodDelete, "/v1/tokens/"+ann.ID, nil).Want(http.StatusNoContent)
	s.visitor().Post("/v1/session", link).Want(http.StatusUnauthorized)
}

func TestConsoleIsPublicAndLoadsNothingFromOutside(t *testing.T) {
	t.Parallel()
	s := startScheduler(t, apitest.Token)
	page := s.visitor().Get("/").Want(http.StatusOK, "<script")
	policy := page.Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	_, asset, _ := strings.Cut(page.Body, "assets/")
	asset, _, _ = strings.Cut(asset, `"`)
	s.visitor().Get("/assets/" + asset).Want(http.StatusOK)
	s.visitor().Get("/v1/session/oidc").Want(http.StatusNotFound, "STRIDE_OIDC_ISSUER")
}
