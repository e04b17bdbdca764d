package sso

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/stride/stride/flow"
)

// Refusal is why a login failed, in a word that may be shown to anyone.
type Refusal string

// The refusals.
const (
	Expired     Refusal = "expired"   // this browser did not begin the login, or not lately
	Denied      Refusal = "denied"    // the provider refused, or its answer is not valid
	NoIdentity  Refusal = "identity"  // the claims hold no usable name or groups
	Forbidden   Refusal = "forbidden" // the person is in no domain or group that may log in
	Unavailable Refusal = "unavailable"
)

func (r Refusal) Error() string { return string(r) }

const providerTimeout = 10 * time.Second

// Provider is safe for concurrent use.
type Provider struct {
	cfg        Config
	callback   string
	http       *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

// New does not contact the provider, whose outage must not keep a scheduler down.
// callback is the URL that it sends people back to.
func New(cfg Config, callback string) (*Provider, error) {
	cfg = cfg.withDefaults()
	return &Provider{cfg: cfg, callback: callback, http: &http.Client{Timeout: providerTimeout}}, cfg.check()
}

// Attempt is the secret of one login, which only the browser that began it holds.
// It is the PKCE verifier, and the state and nonce derive from it, so any
// scheduler can finish a login, and beginning one stores nothing.
type Attempt string

// NewAttempt returns a random one.
func NewAttempt() Attempt { return Attempt(oauth2.GenerateVerifier()) }

func (a Attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + " " + string(a)))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := p.discovered.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, p.http), p.cfg.Issuer); err != nil {
			return nil, nil, fmt.Errorf("%w: read the provider's configuration: %w", Unavailable, err)
		}
		p.discovered.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: p.cfg.ClientID, ClientSecret: p.cfg.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: p.callback,
		Scopes: slices.Compact(slices.Sorted(slices.Values(append([]string{oidc.ScopeOpenID}, p.cfg.Scopes...)))),
	}, nil
}

// Begin returns the provider's page for an attempt. Its error wraps a Refusal.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	_, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(a.derive("state"), oidc.Nonce(a.derive("nonce")), oauth2.S256ChallengeOption(string(a))), nil
}

// Finish checks the query with which the provider sent a browser back, and
// returns the person's name, role and groups. Its error wraps a Refusal.
func (p *Provider) Finish(ctx context.Context, a Attempt, answer url.Values) (flow.Token, error) {
	switch {
	case a == "" || answer.Get("state") != a.derive("state"):
		return flow.Token{}, fmt.Errorf("%w: the state is not that of a login which this browser began", Expired)
	case answer.Has("error"):
		return flow.Token{}, fmt.Errorf("%w: the provider answered %.60q", Denied, answer.Get("error"))
	}
	id, err := p.redeem(ctx, a, answer.Get("code"))
	if err != nil {
		return flow.Token{}, err
	}
	var all claims
	if err := id.Claims(&all); err != nil {
		return flow.Token{}, fmt.Errorf("%w: %w", NoIdentity, err)
	}
	return p.cfg.person(all)
}

func (p *Provider) redeem(ctx context.Context, a Attempt, code string) (*oidc.IDToken, error) {
	provider, client, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	grant, err := client.Exchange(oidc.ClientContext(ctx, p.http), code, oauth2.VerifierOption(string(a)))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text may quote the request
		return nil, fmt.Errorf("%w: the provider refused the code with %d %.60q", Denied, refused.Response.StatusCode, refused.ErrorCode)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", Unavailable, err)
	}
	signed, _ := grant.Extra("id_token").(string)
	id, err := provider.Verifier(&oidc.Config{ClientID: p.cfg.ClientID}).Verify(ctx, signed)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", Denied, err)
	case id.Nonce != a.derive("nonce"):
		return nil, fmt.Errorf("%w: the ID token has the nonce of another login", Denied)
	default:
		return id, nil
	}
}
