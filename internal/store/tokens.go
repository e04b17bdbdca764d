package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/asynqx"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/step"
)

const (
	secretPrefix  = "stride_"
	tokenIDDigits = 20
)

var (
	createTokenScript = script(asynqx.Library, "create_token")
	revokeTokenScript = script(asynqx.Library, "revoke_token")
)

// storedToken has an ID that is the start of its digest, so that one read finds
// it by either.
type storedToken struct {
	flow.Token
	Digest string `json:"sha256"`
}

func digestOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func tokenMember(t *flow.Token) string {
	return listMember(step.Listing{At: t.CreatedAt.UnixMilli(), ID: t.ID})
}

func holderKeys(t *flow.Token) []string {
	keys := []string{holdersKey(step.User(t.Name))}
	for _, group := range t.Groups {
		keys = append(keys, holdersKey("group:"+group))
	}
	return keys
}

// Auth keeps tokens, sessions, proxies and the use of links.
type Auth struct {
	conn  *Conn
	lists *Lists
}

// CreateToken gives a checked token its ID, its time and a secret.
func (s *Auth) CreateToken(ctx context.Context, t flow.Token) (flow.Token, string, error) {
	secret := secretPrefix + rand.Text() + rand.Text()
	digest := digestOf(secret)
	t.ID, t.CreatedAt = digest[:tokenIDDigits], s.conn.Now(ctx).UTC().Truncate(time.Millisecond)
	record, err := jsonx.Marshal(storedToken{t, digest})
	if err != nil {
		return flow.Token{}, "", err
	}
	holders := holderKeys(&t)
	keys := append([]string{tokensKey, listKey(s.conn.Home(), tokenList)}, holders...)
	if err := createTokenScript.Run(ctx, s.conn.Home(), s.conn.Pool, keys, t.ID, record, tokenMember(&t), len(holders)).Err(); err != nil {
		return flow.Token{}, "", err
	}
	return t, secret, nil
}

// RevokeToken deletes a token, and returns once replicas have that.
func (s *Auth) RevokeToken(ctx context.Context, id string) error {
	found, err := s.ReadTokens(ctx, []string{id})
	if err != nil {
		return err
	}
	if len(found) == 0 { // this may repeat a revocation that replicas have yet to confirm
		absent := fmt.Errorf("token %w: none has that ID", flow.ErrNotFound) // a secret may have been given by mistake
		return cmp.Or(s.conn.revoke(ctx, deleteScript, []string{redisx.Prefix}), absent)
	}
	t := &found[0]
	holders := holderKeys(t)
	keys := append([]string{tokensKey, listKey(s.conn.Home(), tokenList), revokedKey}, holders...)
	return s.conn.revoke(ctx, revokeTokenScript, keys, id, t.Name, tokenMember(t), len(holders))
}

var errNoToken = fmt.Errorf("token %w", flow.ErrNotFound)

// Authenticate returns the token that has this secret.
func (s *Auth) Authenticate(ctx context.Context, secret string) (flow.Token, error) {
	digest := digestOf(secret)
	record, err := s.conn.Shared.HGet(ctx, tokensKey, digest[:tokenIDDigits]).Result()
	if errors.Is(err, redis.Nil) {
		return flow.Token{}, errNoToken
	} else if err != nil {
		return flow.Token{}, err
	}
	var stored storedToken
	if err := jsonx.Unmarshal([]byte(record), &stored); err != nil {
		return flow.Token{}, err
	}
	if subtle.ConstantTimeCompare([]byte(stored.Digest), []byte(digest)) != 1 {
		return flow.Token{}, errNoToken
	}
	return stored.Token, nil
}

// Tokens lists tokens, newest first.
func (s *Auth) Tokens(ctx context.Context, cursor string, limit int) (flow.Page[flow.Token], error) {
	ids, err := s.lists.List(ctx, []string{tokenList}, cursor, limit)
	if err != nil {
		return flow.Page[flow.Token]{}, err
	}
	tokens, err := s.ReadTokens(ctx, ids.Items)
	return flow.Page[flow.Token]{Items: tokens, Next: ids.Next}, err
}

// TokensOf returns the tokens of a "user:x" or "group:y", newest first.
func (s *Auth) TokensOf(ctx context.Context, assignee string) ([]flow.Token, error) {
	ids, err := s.conn.Pool.SMembers(ctx, holdersKey(assignee)).Result()
	if err != nil {
		return nil, err
	}
	slices.Sort(ids)
	tokens, err := s.ReadTokens(ctx, ids)
	slices.SortStableFunc(tokens, func(a, b flow.Token) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return tokens, err
}

// ReadTokens leaves out those that do not exist.
func (s *Auth) ReadTokens(ctx context.Context, ids []string) ([]flow.Token, error) {
	tokens := []flow.Token{}
	if len(ids) == 0 {
		return tokens, nil
	}
	records, err := s.conn.Pool.HMGet(ctx, tokensKey, ids...).Result()
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if record == nil {
			continue
		}
		var stored storedToken
		if err := jsonx.Unmarshal([]byte(text(record)), &stored); err != nil {
			return nil, err
		}
		tokens = append(tokens, stored.Token)
	}
	return tokens, nil
}

// Revoked reports whether a token of this name has ever been revoked.
func (s *Auth) Revoked(ctx context.Context, name string) (bool, error) {
	return s.conn.Shared.SIsMember(ctx, revokedKey, name).Result()
}

// Now is the time on Redis's clock, by which credentials and proxies expire.
func (s *Auth) Now(ctx context.Context) time.Time { return s.conn.Now(ctx) }
