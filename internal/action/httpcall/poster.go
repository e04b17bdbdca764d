package httpcall

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path"

	"github.com/stride/stride/tasks"
)

// Poster posts JSON to one URL, and fails as the `http` action does.
type Poster struct {
	endpoint  *endpoint
	transport *http.Transport
}

// NewPoster keeps secrets out of errors, and the URL's path and query too: for
// many webhooks those are the credential.
func NewPoster(target string, secrets ...string) (*Poster, error) {
	if u, err := url.Parse(target); err == nil { // newEndpoint reports one that is bad
		secrets = append(secrets, u.Path, u.RawQuery, path.Base(u.Path))
	}
	e, err := newEndpoint("", tasks.Endpoint{URL: target}, secrets...)
	if err != nil {
		return nil, err
	}
	return &Poster{e, newTransport()}, nil
}

// Post makes one call; what describes it in errors.
func (p *Poster) Post(ctx context.Context, what string, headers url.Values, body json.RawMessage) error {
	request, err := p.endpoint.request(sendOnce(ctx), httpInput{method: http.MethodPost, headers: headers, body: body})
	if err != nil {
		return err
	}
	response, err := p.endpoint.send(p.transport, what, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxFailureBodyBytes) // only so that the connection is kept
	return nil
}
