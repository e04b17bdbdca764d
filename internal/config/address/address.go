// Package address checks the URLs in settings. It gives no error, as the one of
// package url quotes the text, which may hold a password.
package address

import (
	"net"
	"net/url"
	"strings"
)

// Web reads an http or https URL that has a host.
func Web(text string) (u *url.URL, ok bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// Base is Web for an address to which paths are added. It has no user, query or
// fragment, and loses any slash at its end.
func Base(text string) (u *url.URL, ok bool) {
	u, ok = Web(strings.TrimRight(strings.TrimSpace(text), "/"))
	return u, ok && u.User == nil && !strings.ContainsAny(text, "?#")
}

// IsLocal reports whether a host is this machine.
func IsLocal(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// EscapeAdvice follows an error for a URL that HasStrayAt.
const EscapeAdvice = "in a password, write @ / ? # % as %40 %2F %3F %23 %25"

// HasStrayAt reports whether a URL has an @ after its host. Part of a password
// would then be read as a path or an option, which errors name.
func HasStrayAt(text string) bool {
	_, rest, _ := strings.Cut(text, "//")
	end := strings.IndexAny(rest, "/?#")
	return end >= 0 && strings.Contains(rest[end:], "@")
}
