package client_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestATokenWorksUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	f, ctx := stridetest.New(t), t.Context()
	s := stridetest.Must(store.Open(ctx, f.Redis.URL()))(t)
	defer s.Close()
	token, secret, err := f.CreateToken(ctx, flow.Token{
		ID: "chosen", Name: "ann", Role: flow.RoleApprover, Groups: []string{"b", "a", "b"}, Email: "ann@example.com",
	})
	if err != nil || token.ID == "chosen" || !slices.Equal(token.Groups, []string{"a", "b"}) || !strings.HasPrefix(secret, "stride_") {
		t.Fatalf("%+v, %q: %v", token, secret, err)
	}
	if found, err := s.Auth.Authenticate(ctx, secret); err != nil || !reflect.DeepEqual(found, token) {
		t.Errorf("%+v: %v", found, err)
	}
	stored := f.Redis.Client().HGet(ctx, "stride:{{0}:tokens", token.ID).Val()
	if !strings.Contains(stored, "ann") || strings.Contains(stored, strings.TrimPrefix(secret, "stride_")) {
		t.Errorf("Redis holds %s", stored)
	}
	if err := f.RevokeToken(ctx, token.ID); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []string{secret, "", token.ID} {
		if _, err := s.Auth.Authenticate(ctx, wrong); !errors.Is(err, flow.ErrNotFound) {
			t.Errorf("%q: %v", wrong, err)
		}
	}
	if err := f.RevokeToken(ctx, token.ID); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("revoking again: %v", err)
	}
	if keys := stridetest.Must(f.Redis.Keys("*"))(t); !slices.Equal(slices.Sorted(slices.Values(keys)), []string{"stride:meta", "stride:{{0}:revoked"}) {
		t.Errorf("left behind: %v", keys)
	}
}

func TestTokensComeInPages(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	want := []string{"0", "1", "2", "3", "4"}
	for _, name := range want {
		if _, _, err := f.CreateToken(t.Context(), flow.Token{Name: name, Role: flow.RoleViewer}); err != nil {
			t.Fatal(err)
		}
	}
	got := collect(t, func(paging client.Paging) (flow.Page[flow.Token], error) { return f.Tokens(t.Context(), paging) },
		func(token flow.Token) string { return token.Name })
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("listed %v", got)
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	const role = flow.RoleAdmin
	for cause, token := range map[string]flow.Token{
		`role "root"`:       {Name: "ann", Role: "root"},
		`name ""`:           {Role: role},
		`name "ann "`:       {Name: "ann ", Role: role},
		"control character": {Name: "a\nb", Role: role},
		`group ""`:          {Name: "ann", Role: role, Groups: []string{""}},
		"comma":             {Name: "ann", Role: role, Groups: []string{"a,b"}},
		`without "user:"`:   {Name: "ann", Role: role, Groups: []string{"group:a"}},
		"at most 100":       {Name: "ann", Role: role, Groups: make([]string, 101)},
		`email "ann"`:       {Name: "ann", Role: role, Email: "ann"},
		`email "A <`:        {Name: "ann", Role: role, Email: "A <a@example.com>"},
	} {
		if _, _, err := f.CreateToken(t.Context(), token); !errors.Is(err, flow.ErrInvalid) || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

// Proxies and the key that signs links are in no partition.
func TestAccessChangesOnAFullClusterAndReachesItsReplicas(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, 1)
	f, ctx := stridetest.On(t, cluster.Deployment), t.Context()
	s := stridetest.Must(store.Open(ctx, cluster.URL()))(t)
	defer s.Close()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, master := range cluster.Masters() {
		must(master.Client().ConfigSet(ctx, "maxmemory", "1").Err())
	}
	token, _, err := f.CreateToken(ctx, flow.Token{Name: "ann", Role: flow.RoleApprover, Groups: []string{"staff"}})
	must(err)
	stridetest.Must(s.Auth.EnsureLinkKey(ctx))(t)
	must(s.Auth.SaveGrant(ctx, store.Session, "cookie", store.Grant{Holder: token}, time.Hour))
	must(s.Auth.EndSession(ctx, "cookie"))
	must(f.RevokeToken(ctx, token.ID))
	if err := f.RevokeToken(ctx, token.ID); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("a second revocation gave %v", err)
	}
	stridetest.Must(f.SetProxy(ctx, flow.Proxy{Person: "ann", To: "bob", Until: time.Now().Add(time.Hour)}))(t)
	for _, server := range cluster.Servers {
		if server.Info("role") != "master" {
			must(server.Client().Do(ctx, "CLIENT", "PAUSE", 60_000, "WRITE").Err())
		}
	}
	if err := f.ClearProxy(ctx, "ann"); !errors.Is(err, flow.ErrUnconfirmed) {
		t.Errorf("with no replica to confirm it, the end of a proxy gave %v", err)
	}
	if _, err := f.Proxy(ctx, "ann"); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("the proxy stands: %v", err)
	}
}

func TestProxiesThatAreSetAtOnceFormNoCircle(t *testing.T) {
	t.Parallel()
	f := stridetest.New(t)
	const people = 8
	var refused atomic.Int32
	var setters sync.WaitGroup
	for i := range people {
		setters.Go(func() {
			p := flow.Proxy{Person: fmt.Sprint("p", i), To: fmt.Sprint("p", (i+1)%people), Until: time.Now().Add(time.Hour)}
			if _, err := f.SetProxy(t.Context(), p); errors.Is(err, flow.ErrConflict) {
				refused.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	if setters.Wait(); refused.Load() != 1 {
		t.Errorf("%d of the circle's proxies were refused", refused.Load())
	}
}
