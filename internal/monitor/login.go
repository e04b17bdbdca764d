package monitor

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/stride/stride/flow"
)

const (
	loginPath    = Path + "login"
	cookieName   = "stride_monitor"
	sessionLasts = 12 * time.Hour
	maxFormBytes = 8 << 10
)

var (
	errNoToken  = errors.New("the monitor needs the header `Authorization: Bearer TOKEN`, or a login at " + loginPath)
	errBadToken = errors.New("the token is not valid")
	errClosed   = errors.New("the monitor needs the token of an admin, a service or a viewer")
)

//go:embed login.html
var loginSource string

var loginPage = template.Must(template.New("login").Parse(loginSource))

// RoleOf returns the role of the token with a secret, or flow.ErrNotFound.
type RoleOf func(ctx context.Context, secret string) (flow.Role, error)

func (m *monitor) admit(ctx context.Context, secret string) (flow.Role, error) {
	switch role, err := m.roleOf(ctx, strings.TrimSpace(secret)); {
	case errors.Is(err, flow.ErrNotFound):
		return "", errBadToken
	case err != nil, role == flow.RoleAdmin, role == flow.RoleService, role == flow.RoleViewer:
		return role, err
	default:
		return "", errClosed
	}
}

func askForToken(w http.ResponseWriter, status int, problem string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = loginPage.Execute(w, struct{ Action, Problem string }{loginPath, problem}) // a caller that has gone is no fault
}

// logIn seals the token in a cookie. Browsers send a cookie to every port of a
// host, so it must be of no use for the API. Each request checks the token anew.
func (m *monitor) logIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	secret := r.PostFormValue("token")
	_, err := m.admit(r.Context(), secret)
	var seal cipher.AEAD
	if err == nil {
		seal, err = m.seal(r.Context())
	}
	if err != nil {
		refuse(w, r, err)
		return
	}
	until := strconv.FormatInt(m.store.Now(r.Context()).Add(sessionLasts).Unix(), 10)
	sealed := seal.Seal(nil, nil, []byte(secret), []byte(until))
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: until + "." + base64.RawURLEncoding.EncodeToString(sealed), Path: Path,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

// secretOf takes a cookie that has expired or was not made here for none.
func (m *monitor) secretOf(r *http.Request) (string, error) {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return secret, nil
	}
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return "", errNoToken
	}
	seal, err := m.seal(r.Context())
	if err != nil {
		return "", err
	}
	until, encoded, _ := strings.Cut(cookie.Value, ".")
	sealed, _ := base64.RawURLEncoding.DecodeString(encoded) // what is damaged does not open
	secret, err := seal.Open(nil, nil, sealed, []byte(until))
	if end, _ := strconv.ParseInt(until, 10, 64); err != nil || end < m.store.Now(r.Context()).Unix() {
		return "", errNoToken
	}
	return string(secret), nil
}

// seal is the same on every scheduler.
func (m *monitor) seal(ctx context.Context) (cipher.AEAD, error) {
	shared, err := m.store.EnsureLinkKey(ctx)
	if err != nil {
		return nil, err
	}
	key, err := hkdf.Key(sha256.New, shared, nil, cookieName, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
