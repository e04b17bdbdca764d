package httpcall

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestADeadHTTP2ConnectionIsGivenUp(t *testing.T) {
	source := httptest.NewUnstartedServer(nil) // for its certificate
	source.EnableHTTP2 = true
	source.StartTLS()
	source.Close()
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		go func() { _, _ = io.Copy(io.Discard, tls.Server(far, source.TLS)) }()
		transport := newTransport()
		transport.Proxy = nil
		transport.TLSClientConfig = source.Client().Transport.(*http.Transport).TLSClientConfig
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return near, nil }
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // an attempt's default
		defer cancel()
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, nil)
		response, err := transport.RoundTrip(request)
		if err == nil {
			response.Body.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "connection lost") {
			t.Errorf("got %v", err)
		}
	})
}
