package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/action/httpcall"
	"github.com/stride/stride/internal/config/named"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/tasks"
)

const (
	encodedSecretPrefix = "whsec_"
	webhookTimeout      = 10 * time.Second
)

type webhook struct {
	channel string
	poster  *httpcall.Poster
	signer  *webhooks.Webhook // nil without a secret
	log     *slog.Logger
}

func newWebhook(name string, channel Channel, log *slog.Logger) (w *webhook, err error) {
	w = &webhook{channel: name, log: log}
	encoded, isEncoded := strings.CutPrefix(channel.Secret, encodedSecretPrefix)
	if w.poster, err = httpcall.NewPoster(channel.URL, encoded); err != nil {
		return nil, err
	}
	variable := named.Channel.Variable(name) + named.Channel.Suffix
	switch {
	case channel.Secret == "":
		log.Warn("this channel's webhooks go unsigned", "channel", name, "unset", variable)
	case isEncoded:
		w.signer, err = webhooks.NewWebhook(channel.Secret)
	default:
		w.signer, err = webhooks.NewWebhookRaw([]byte(channel.Secret))
	}
	if err != nil {
		return nil, fmt.Errorf("its secret (%s): expected base64 after %s", variable, encodedSecretPrefix)
	}
	return w, nil
}

func (w *webhook) send(ctx context.Context, note *flow.Notification) error {
	body, err := jsonx.Encode(note)
	if err != nil {
		return tasks.Permanent(err)
	}
	id, now := tasks.IdempotencyKey(ctx), time.Now()
	headers := url.Values{
		webhooks.HeaderWebhookID:        {id},
		webhooks.HeaderWebhookTimestamp: {strconv.FormatInt(now.Unix(), 10)},
	}
	if w.signer != nil {
		signature, err := w.signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		headers.Set(webhooks.HeaderWebhookSignature, signature)
	}
	return w.post(ctx, headers, body)
}

func (w *webhook) post(ctx context.Context, headers url.Values, body json.RawMessage) error {
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	what := fmt.Sprintf("POST to channel %q", w.channel)
	err := w.poster.Post(ctx, what, headers, body)
	failure, failed := errors.AsType[*call.Error](err)
	switch {
	case !failed:
	case failure.Status == http.StatusUnauthorized, failure.Status == http.StatusForbidden:
		// The fault is the channel's, as while its secret is being changed, and not this notification's.
		failure.Permanent = false
		w.log.ErrorContext(ctx, "the webhook refuses this channel's credentials", "channel", w.channel, "status", failure.Status)
	case failure.Status == 0 && errors.Is(ctx.Err(), context.DeadlineExceeded):
		failure.Kind, failure.Err = flow.FailureTimeout, fmt.Errorf("%s: no reply within %v", what, webhookTimeout)
	}
	return err
}
