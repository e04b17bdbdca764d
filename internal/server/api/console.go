package api

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/stride/stride/internal/config/address"
	"github.com/stride/stride/internal/server/console"
	"github.com/stride/stride/internal/server/sso"
)

const (
	consoleRoute = "GET /{$}"
	assetsRoute  = "GET " + console.AssetsPath
)

const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Console holds the settings of the web console. Each may be left out.
type Console struct {
	PublicURL, JaegerURL string
	OIDC                 sso.Config
}

// site is a checked Console.
type site struct {
	https      bool // people reach it by https, whatever reaches this process
	jaegerURL  string
	provider   *sso.Provider // nil with none
	sameOrigin http.CrossOriginProtection
}

// Configure applies the console's settings. Call it before the first request.
func (a *API) Configure(cfg Console) error {
	public, err := webAddress("STRIDE_PUBLIC_URL", cfg.PublicURL)
	if err != nil {
		return err
	}
	jaeger, err := webAddress("STRIDE_JAEGER_URL", cfg.JaegerURL)
	if err != nil {
		return err
	}
	a.site.https, a.site.jaegerURL = public.Scheme == "https", jaeger.String()
	switch {
	case cfg.OIDC.Issuer == "" && cfg.OIDC.ClientID == "":
	case public.Host == "":
		return fmt.Errorf("OpenID Connect needs STRIDE_PUBLIC_URL, since the provider sends people back to that address and %s", callbackPath)
	default:
		if a.site.provider, err = sso.New(cfg.OIDC, public.String()+callbackPath); err != nil {
			return err
		}
	}
	if public.Host == "" {
		return nil
	}
	return a.site.sameOrigin.AddTrustedOrigin(public.Scheme + "://" + public.Host) // a proxy may change the Host header
}

// webAddress quotes no bad address, which may hold a password.
func webAddress(setting, text string) (*url.URL, error) {
	u, ok := address.Base(text)
	if !ok && strings.TrimSpace(text) != "" {
		return nil, fmt.Errorf("%s must be an address such as https://host.example.com, with no password or query", setting)
	}
	return u, nil
}

func (a *API) addConsole() {
	serve := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", consolePolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		console.Serve(w, r)
	}
	a.router.HandleFunc(consoleRoute, serve)
	a.router.HandleFunc(assetsRoute, serve)
}
