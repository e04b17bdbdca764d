package cli

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
)

func TestDevTokenGoesOnlyToDev(t *testing.T) {
	const devURL, other = "http://127.0.0.1:9000", "http://127.0.0.1:9001"
	t.Chdir(t.TempDir())
	must(t, makeDevDir())
	must(t, writeDevFile(tokenFile, "dev"))
	for _, c := range []struct {
		recorded    string
		flags       connection
		base, token string
	}{
		{devURL, connection{}, devURL, "dev"},
		{devURL, connection{URL: devURL + "/"}, devURL, "dev"},
		{devURL, connection{Token: "mine\r\n"}, devURL, "mine"},
		{devURL, connection{URL: other}, other, ""},
		{"", connection{}, defaultURL, ""},
		{"https://elsewhere.example", connection{Token: "mine"}, defaultURL, "mine"},
	} {
		must(t, writeDevFile(urlFile, c.recorded))
		api, err := c.flags.remote()
		must(t, err)
		if api.base != c.base || api.token != c.token {
			t.Errorf("%+v: got %+v", c, api)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the redirect was followed")
	}))
	defer elsewhere.Close()
	first := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	if _, err := get[flow.Run](t.Context(), &remote{base: first.URL, token: "secret"}, "/"); err == nil {
		t.Error("a redirect was taken for an answer")
	}
}

func TestOnlyAWriteThatIsInDoubtSaysSo(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"no reply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"503": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"status": 503, "detail": "Redis is out of reach"}`, http.StatusServiceUnavailable)
		},
	} {
		server := httptest.NewServer(handler)
		defer server.Close()
		for method, inDoubt := range map[string]bool{http.MethodGet: false, http.MethodPost: true} {
			_, err := call[flow.Run](t.Context(), &remote{base: server.URL}, method, "/", nil)
			if err == nil || strings.Contains(err.Error(), "may have taken effect") != inDoubt {
				t.Errorf("%s, %s: %v", name, method, err)
			}
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
