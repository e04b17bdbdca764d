// Package notify is the built-in action that sends a flow.Notification to a
// channel: as a signed webhook, or as one mail for each person.
package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/config/address"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/tasks"
)

// Channel is where notifications go. Its URL and Secret are credentials.
type Channel struct {
	URL    string // http, https, smtp or smtps
	Secret string // signs webhooks: `whsec_` and base64, or plain text
	Limit  tasks.Limit
}

// Dependency is the name of a channel's breaker and limits.
func Dependency(channel string) string {
	return "channel:" + strings.ToLower(strings.ReplaceAll(channel, "-", "_"))
}

// Notifier is safe for concurrent use.
type Notifier struct {
	// Set Auth and Deliveries before the first call. They are apart
	// from New so that bad settings are reported without waiting for Redis.
	Auth       *store.Auth
	Deliveries *store.Deliveries

	linkPrefix string
	localLinks bool              // no public URL was given, so links work only on this machine
	channels   map[string]sender // by variable
}

type sender func(context.Context, *flow.Notification) error

// New checks the settings. Its errors quote none of them.
func New(channels map[string]Channel, publicURL string, log *slog.Logger) (n *Notifier, err error) {
	base, ok := address.Base(cmp.Or(strings.TrimSpace(publicURL), link.DefaultPublicURL))
	if !ok {
		return nil, errors.New("the public URL (STRIDE_PUBLIC_URL): expected one such as https://stride.example.com, with no user or query")
	}
	n = &Notifier{linkPrefix: base.String() + link.Path, localLinks: strings.TrimSpace(publicURL) == ""}
	n.channels, err = named.Index(named.Channel, channels, func(name string, channel Channel) (sender, error) {
		return n.newSender(name, channel, log)
	})
	return n, err
}

func (n *Notifier) newSender(name string, channel Channel, log *slog.Logger) (sender, error) {
	target, err := url.Parse(channel.URL)
	if err != nil || target.Hostname() == "" || target.Fragment != "" {
		return nil, errBadURL
	}
	switch target.Scheme {
	case "http", "https":
		hook, err := newWebhook(name, channel, log)
		return hook.send, err
	case "smtp", "smtps":
		if channel.Secret != "" {
			return nil, errors.New("only a webhook has a secret; a mail server's password goes in its URL")
		}
		server, err := newMailServer(target)
		if err != nil {
			return nil, err
		}
		return n.newMailer(name, server, log).send, nil
	default:
		return nil, errBadURL
	}
}

var errBadURL = errors.New("expected an http://, https://, smtp:// or smtps:// URL, with any of / ? # % in a password escaped")

// Handler returns the action.
func (n *Notifier) Handler() tasks.Handler {
	spec := call.SpecOf(tasks.Define[flow.Notification, struct{}](flow.NotifyAction).Handle(n.send))
	spec.Breaker = n.breaker
	return call.NewHandler[tasks.Handler](spec)
}

// breaker names none for an unknown channel, so that input cannot grow the set.
func (n *Notifier) breaker(input json.RawMessage) string {
	members, _ := jsonx.Members(input) // the action reports bad input
	if name := jsonx.Text(members["channel"]); n.channels[named.Channel.Variable(name)] != nil {
		return Dependency(name)
	}
	return ""
}

func (n *Notifier) send(ctx context.Context, note flow.Notification) (struct{}, error) {
	variable := named.Channel.Variable(note.Channel)
	send := n.channels[variable]
	if send == nil {
		return struct{}{}, call.Unoffered(fmt.Sprintf("this worker has no channel %q: set %s to a webhook or SMTP URL", note.Channel, variable))
	}
	return struct{}{}, send(ctx, &note)
}
