package httpcall

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"
)

const (
	idleConnsPerHost    = 1024 // so that a busy worker does not dial for each call
	idleConnTimeout     = 30 * time.Second
	connectTimeout      = 30 * time.Second // dials outlive the call that began them
	maxReplyHeaderBytes = 64 << 10

	// A call that times out leaves its HTTP/2 connection in use, so only a ping finds one that is dead.
	pingAfter   = 5 * time.Second
	pingTimeout = 5 * time.Second
)

var errLostReply = errors.New("the connection closed before a reply came")

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  proxyUnlessSent,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		MaxIdleConnsPerHost:    idleConnsPerHost,
		IdleConnTimeout:        idleConnTimeout,
		MaxResponseHeaderBytes: maxReplyHeaderBytes,
	}
}

// progress is how far a request has come.
type progress struct{ connected, sent atomic.Bool }

type progressKey struct{}

// sendOnce returns a context for one request, which notes its progress.
func sendOnce(ctx context.Context) context.Context {
	p := new(progress)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { p.connected.Store(true) },
		WroteHeaders: func() { p.sent.Store(true) },
	})
	return context.WithValue(ctx, progressKey{}, p)
}

// progressOf takes a context from sendOnce.
func progressOf(ctx context.Context) *progress { return ctx.Value(progressKey{}).(*progress) }

// proxyUnlessSent stops net/http from replaying a request when a reused
// connection closes, as it does for any GET or Idempotency-Key. That would make
// two calls of one attempt, and Proxy is the one hook that can refuse each try.
func proxyUnlessSent(request *http.Request) (*url.URL, error) {
	if progressOf(request.Context()).sent.Load() {
		return nil, errLostReply
	}
	return http.ProxyFromEnvironment(request)
}
