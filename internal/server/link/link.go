// Package link signs and checks the links with which one person decides one
// approval. A link's token is a credential: no error here quotes it.
package link

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/store"
)

const (
	// Path goes between the public URL and a link's token.
	Path = "/decide/"
	// DefaultPublicURL is where a scheduler listens by default.
	DefaultPublicURL = "http://127.0.0.1:8480"
	// Lifetime is the longest that a link lasts.
	Lifetime = 7 * 24 * time.Hour
)

// Why a link does not work.
var (
	ErrBad     = fmt.Errorf("link %w: it is incomplete, or was not made here", flow.ErrNotFound)
	ErrExpired = fmt.Errorf("%w: this link has expired", flow.ErrForbidden)
	ErrRevoked = fmt.Errorf("%w: this link's access has been revoked", flow.ErrForbidden)
	ErrUsed    = fmt.Errorf("%w: this link has been used", flow.ErrConflict)
)

// Link lets one person decide one approval, once.
type Link struct {
	ID       string     `json:"id"` // links with the same ID share one use
	Approval string     `json:"approval"`
	Actor    flow.Actor `json:"actor"`            // with only the groups that their seat needs
	Tokens   []string   `json:"tokens,omitempty"` // IDs; revoking any of them ends the link
	Expires  time.Time  `json:"expires"`
}

// Sign returns a link's URL-safe token. It lasts until l.Expires, or for
// Lifetime if that is sooner or l.Expires is zero.
func Sign(ctx context.Context, s *store.Auth, l Link) (string, error) {
	if latest := s.Now(ctx).Add(Lifetime).Truncate(time.Second); l.Expires.IsZero() || l.Expires.After(latest) {
		l.Expires = latest
	}
	l.Expires = l.Expires.UTC()
	key, err := s.EnsureLinkKey(ctx)
	if err != nil {
		return "", err
	}
	// A used link that is signed again must stay used for its new life.
	if err := s.KeepLinkClaim(ctx, l.ID, Lifetime); err != nil {
		return "", err
	}
	claims, err := jsonx.Marshal(l)
	if err != nil {
		return "", err
	}
	payload := base64.RawURLEncoding.EncodeToString(claims)
	return payload + "." + signature(key, payload), nil
}

func signature(key []byte, payload string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Open checks a token, and changes nothing. With any of this package's errors
// but ErrBad it also returns the link.
func Open(ctx context.Context, s *store.Auth, token string) (Link, error) {
	l, err := verify(ctx, s, token)
	if err != nil {
		return Link{}, err
	}
	tokens, tokensErr := s.ReadTokens(ctx, l.Tokens)
	used, usedErr := s.LinkUsed(ctx, l.ID)
	switch err := errors.Join(tokensErr, usedErr); {
	case err != nil:
		return Link{}, err
	case len(tokens) < len(l.Tokens):
		return l, ErrRevoked
	case used:
		return l, ErrUsed
	case !s.Now(ctx).Before(l.Expires):
		return l, ErrExpired
	}
	return l, nil
}

func verify(ctx context.Context, s *store.Auth, token string) (l Link, err error) {
	key, err := s.LinkKey(ctx)
	if err != nil {
		return l, err
	}
	payload, given, _ := strings.Cut(token, ".")
	if len(key) == 0 || !hmac.Equal([]byte(given), []byte(signature(key, payload))) {
		return l, ErrBad
	}
	claims, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil || jsonx.Unmarshal(claims, &l) != nil {
		return l, ErrBad
	}
	return l, nil
}

// Use calls act for at most one caller at a time, and for none after it has
// returned nil. The link is spent first, so a crash costs a link and never
// allows a second use.
func Use(ctx context.Context, s *store.Auth, token string, act func(Link) error) error {
	l, err := Open(ctx, s, token)
	if err != nil {
		return err
	}
	claim := s.NewClaim()
	won, err := s.ClaimLink(ctx, l.ID, claim, Lifetime)
	if err == nil && !won {
		return ErrUsed
	}
	if err == nil {
		err = act(l)
	}
	if err != nil {
		if stuck := s.ReleaseLink(context.WithoutCancel(ctx), l.ID, claim); stuck != nil {
			return errors.Join(err, stuck)
		}
	}
	return err
}
