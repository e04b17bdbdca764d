package notify

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/actions"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/internal/named"
	"github.com/stride/stride/tasks"
)

const encodedSecretPrefix = "whsec_"

type webhook struct {
	channel string
	poster  *actions.Poster
	signer  *webhooks.Webhook // nil without a secret
}

func newWebhook(name string, channel Channel, log *slog.Logger) (w *webhook, err error) {
	w = &webhook{channel: name}
	encoded, isEncoded := strings.CutPrefix(channel.Secret, encodedSecretPrefix)
	if w.poster, err = actions.NewPoster(channel.URL, encoded); err != nil {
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
	return w.poster.Post(ctx, fmt.Sprintf("POST to channel %q", w.channel), headers, body)
}
