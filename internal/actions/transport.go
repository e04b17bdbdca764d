package actions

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
)

var errLostReply = errors.New("the connection closed before a reply came")

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  proxyUnlessSent,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		MaxIdleConnsPerHost:    idleConnsPerHost,
		IdleConnTimeout:        idleConnTimeout,
		MaxResponseHeaderBytes: maxReplyHeaderBytes,
	}
}

type sentKey struct{}

// sendOnce returns a context for one request, which notes when it has been sent.
func sendOnce(ctx context.Context) context.Context {
	sent := new(atomic.Bool)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	return context.WithValue(ctx, sentKey{}, sent)
}

// proxyUnlessSent stops net/http from replaying a request when a reused
// connection closes, as it does for any GET or Idempotency-Key. That would make
// two calls of one attempt, and Proxy is the one hook that can refuse each try.
func proxyUnlessSent(request *http.Request) (*url.URL, error) {
	if sent, ok := request.Context().Value(sentKey{}).(*atomic.Bool); ok && sent.Load() {
		return nil, errLostReply
	}
	return http.ProxyFromEnvironment(request)
}
