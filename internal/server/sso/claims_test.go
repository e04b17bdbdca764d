package sso

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestWhoGetsIn(t *testing.T) {
	const ann = `"email": "Ann@Example.com", "email_verified": true`
	var (
		domain  = Config{Domains: []string{" EXAMPLE.com", ""}}
		google  = Config{Issuer: googleIssuer, Domains: []string{"example.com"}}
		viewers = Config{Domains: []string{"example.com"}, ViewerGroups: []string{"audit"}}
		staff   = Config{Domains: []string{"example.com"}, ApproverGroups: []string{"staff"}}
		admins  = Config{AdminGroups: []string{"platform"}}
		login   = Config{Domains: []string{"example.com"}, NameClaim: "login"}
		roles   = Config{GroupsClaim: "roles", ApproverGroups: []string{"staff"}}
	)
	for _, c := range []struct {
		cfg          Config
		claims, want string
	}{
		{domain, ann, "approver"},
		{domain, `"email": "ann@example.com.evil.test", "email_verified": true`, "forbidden"},
		{domain, `"email": "ann@sub.example.com", "email_verified": true`, "forbidden"},
		{domain, `"email": "ann@example.com@evil.test", "email_verified": true`, "forbidden"},
		{domain, `"email": "example.com", "email_verified": true`, "forbidden"},
		{domain, `"email": "ann@example.com"`, "identity"},
		{domain, ann + `, "hd": "other.test"`, "forbidden"},
		{google, ann + `, "hd": "example.com"`, "approver"},
		{google, ann, "forbidden"},

		{login, `"login": "ann@example.com"`, "approver"},
		{login, `"login": "ann", ` + ann, "approver"},
		{login, `"login": "ann", "email": "ann@example.com"`, "forbidden"},
		{login, `"login": "ann@other.test", ` + ann, "forbidden"},

		{staff, ann + `, "groups": ["staff"]`, "approver"},
		{staff, ann + `, "groups": []`, "forbidden"},
		{staff, `"email": "eve@other.test", "email_verified": true, "groups": ["staff"]`, "forbidden"},
		{admins, ann + `, "groups": ["platform"]`, "admin"},
		{admins, ann + `, "groups": ["sales"]`, "forbidden"},

		{viewers, ann + `, "groups": []`, "approver"},
		{viewers, ann + `, "groups": ["audit"]`, "viewer"},
		{viewers, ann, "identity"},
		{viewers, ann + `, "groups": null`, "identity"},
		{domain, ann + `, "_claim_names": {"groups": "src1"}`, "identity"},
		{domain, ann + `, "hasgroups": true`, "identity"},
		{roles, ann + `, "roles": ["staff"], "hasgroups": true, "_claim_names": {"groups": "src1"}`, "approver"},
	} {
		var all claims
		if err := json.Unmarshal([]byte("{"+c.claims+"}"), &all); err != nil {
			t.Fatal(err)
		}
		cfg := c.cfg.withDefaults()
		person, err := cfg.person(all)
		refusal, _ := errors.AsType[Refusal](err)
		if got := cmp.Or(string(refusal), string(person.Role)); got != c.want {
			t.Errorf("%s under %+v: got %s, want %s: %v", c.claims, c.cfg, got, c.want, err)
		}
	}
}

func TestDomainsThatMatchNoOneAreRefused(t *testing.T) {
	for _, domain := range []string{"", " ", "*", "*.example.com", ".example.com", "@example.com", "https://example.com", "a.test b.test"} {
		_, err := New(Config{Issuer: "https://id.example.com", ClientID: "stride", Domains: []string{domain}}, "")
		if err == nil || !strings.Contains(err.Error(), "STRIDE_OIDC_DOMAINS") {
			t.Errorf("%q: got %v", domain, err)
		}
	}
}
