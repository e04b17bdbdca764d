package link_test

import (
	"context"
	"errors"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
)

type site struct {
	*client.Client
	t     *testing.T
	store *store.Auth
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return anotherSite(t)
}

func anotherSite(t *testing.T) *site {
	redisURL := redistest.Start(t).URL()
	s, storeErr := store.Open(t.Context(), redisURL)
	c, clientErr := client.Connect(t.Context(), redisURL)
	if err := errors.Join(storeErr, clientErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = s.Close(), c.Close() })
	return &site{c, t, &s.Auth}
}

func (s *site) sign(l link.Link) string {
	token, err := link.Sign(s.t.Context(), s.store, l)
	if err != nil {
		s.t.Fatal(err)
	}
	return token
}

func (s *site) refuses(token string, want error) {
	s.t.Helper()
	_, opened := link.Open(s.t.Context(), s.store, token)
	used := link.Use(s.t.Context(), s.store, token, func(link.Link) error { return errors.New("it was let through") })
	if !errors.Is(opened, want) || !errors.Is(used, want) {
		s.t.Errorf("opening: %v; using: %v; want %v", opened, used, want)
	}
}

func TestALinkCarriesItsPersonAndLastsAWeekAtMost(t *testing.T) {
	s := newSite(t)
	soon := time.Now().Add(time.Hour).UTC().Truncate(time.Second)
	want := link.Link{ID: "1", Approval: "a/b?~3", Actor: flow.Actor{Name: "Zoë", Groups: []string{"g"}}, Expires: soon}
	token := s.sign(want)
	for range 2 {
		if got, err := link.Open(t.Context(), s.store, token); err != nil || !reflect.DeepEqual(got, want) || url.QueryEscape(token) != token {
			t.Errorf("%s: %+v: %v", token, got, err)
		}
	}
	for _, asked := range []time.Time{{}, soon.AddDate(1, 0, 0)} {
		got, err := link.Open(t.Context(), s.store, s.sign(link.Link{ID: "2", Expires: asked}))
		if left := time.Until(got.Expires); err != nil || (left-link.Lifetime).Abs() > time.Minute {
			t.Errorf("it lasts %v: %v", left, err)
		}
	}
}

func TestLinksThatDoNotWork(t *testing.T) {
	s := newSite(t)
	foreign := anotherSite(t).sign(link.Link{ID: "1"})
	s.refuses(foreign, link.ErrBad) // before there is a key
	ann, bob := s.sign(link.Link{ID: "ann"}), s.sign(link.Link{ID: "bob"})
	payload, _, _ := strings.Cut(ann, ".")
	_, signature, _ := strings.Cut(bob, ".")
	for _, bad := range []string{"", ".", foreign, payload, payload + "." + signature, ann[:len(ann)-1], ann + "\n"} {
		s.refuses(bad, link.ErrBad)
	}
	s.refuses(s.sign(link.Link{ID: "old", Expires: time.Now().Add(-time.Minute)}), link.ErrExpired)

	holder, _, err := s.CreateToken(t.Context(), flow.Token{Name: "ann", Role: flow.RoleApprover})
	held := s.sign(link.Link{ID: "held", Tokens: []string{holder.ID}})
	_, opened := link.Open(t.Context(), s.store, held)
	if err := errors.Join(err, opened, s.RevokeToken(t.Context(), holder.ID)); err != nil {
		t.Fatal(err)
	}
	s.refuses(held, link.ErrRevoked)
}

func TestARefusalKeepsALinkAndOneOfManyPostsSpendsIt(t *testing.T) {
	s := newSite(t)
	token := s.sign(link.Link{ID: "1"})
	gone, hangUp := context.WithCancel(t.Context())
	if err := link.Use(gone, s.store, token, func(link.Link) error { hangUp(); return flow.ErrInvalid }); !errors.Is(err, flow.ErrInvalid) {
		t.Fatal(err)
	}
	var uses atomic.Int32
	var posts sync.WaitGroup
	for range 32 {
		posts.Go(func() {
			err := link.Use(t.Context(), s.store, token, func(link.Link) error { uses.Add(1); return nil })
			if err != nil && !errors.Is(err, link.ErrUsed) {
				t.Error(err)
			}
		})
	}
	if posts.Wait(); uses.Load() != 1 {
		t.Errorf("it was used %d times", uses.Load())
	}
	s.refuses(token, link.ErrUsed)
	s.refuses(s.sign(link.Link{ID: "1"}), link.ErrUsed)
}
