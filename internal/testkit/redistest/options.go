package redistest

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stride/stride/internal/redisx/redisserver"
)

// Option adjusts a server before it starts.
type Option func(*Server)

// FsyncAlways makes the server sync every write before it answers. Without it
// the server syncs once a second.
func FsyncAlways() Option {
	return func(s *Server) { s.config.Fsync = redisserver.FsyncAlways }
}

// Settings adds lines of redis.conf, such as "maxmemory 8mb" or "appendonly no".
func Settings(lines ...string) Option {
	return func(s *Server) { s.config.Settings = append(s.config.Settings, lines...) }
}

// User puts an ACL user with these rules in the URL. The rig's own clients remain
// the default user.
func User(rules string) Option {
	password := rand.Text()
	return func(s *Server) {
		s.url.User = url.UserPassword("stride", password)
		Settings(fmt.Sprintf("user stride on >%s %s", password, rules))(s)
	}
}

// TLS gives a single server a rediss:// URL. A process trusts it if its
// SSL_CERT_FILE names the certificate.
func TLS(tb testing.TB) (option Option, certificate string) {
	tb.Helper()
	donor := httptest.NewTLSServer(nil) // its certificate is for 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	check(tb, err)
	certificate, keyFile := writePEM(tb, "CERTIFICATE", donor.Certificate().Raw), writePEM(tb, "PRIVATE KEY", key)
	return func(s *Server) {
		port := s.freePort()
		s.url.Scheme, s.url.Host = "rediss", address(port)
		Settings("tls-port "+strconv.Itoa(port), "tls-auth-clients no", "tls-cert-file "+strconv.Quote(certificate), "tls-key-file "+strconv.Quote(keyFile))(s)
	}, certificate
}

func writePEM(tb testing.TB, kind string, der []byte) (path string) {
	path = filepath.Join(tb.TempDir(), "tls.pem")
	check(tb, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return path
}
