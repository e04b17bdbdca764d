package notify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/config/address"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/tasks"
)

type mailer struct {
	*Notifier
	channel string
	server  *mailServer
	log     *slog.Logger
	noLinks bool
}

// newMailer sends no link that would lead to its reader's own machine.
func (n *Notifier) newMailer(channel string, server *mailServer, log *slog.Logger) *mailer {
	m := &mailer{Notifier: n, channel: channel, server: server, log: log, noLinks: n.localLinks && !address.IsLocal(server.host)}
	if m.noLinks {
		log.Warn("this channel's mails go without decision links", "channel", channel, "unset", "STRIDE_PUBLIC_URL")
	}
	return m
}

// send mails everyone it can. One person's trouble keeps no mail from another.
func (m *mailer) send(ctx context.Context, note *flow.Notification) error {
	to := note.To
	if len(to) == 0 && note.Type == flow.NotifyEnded && note.Starter != "" {
		to = []string{"user:" + note.Starter}
	}
	if len(to) == 0 {
		return tasks.Permanent(fmt.Errorf("mail on channel %q: there is no one to send it to; give `to`", m.channel))
	}
	people := directory{m.Auth, m.server.domain}
	to, err := people.withProxies(ctx, note, to)
	if err != nil {
		return err
	}
	recipients, unknown, err := people.resolve(ctx, to)
	if err == nil {
		err = people.markStarter(ctx, note, recipients)
	}
	if err != nil {
		return err
	}
	d := delivery{mailer: m, note: note, key: tasks.IdempotencyKey(ctx), began: time.Now()}
	if len(unknown) > 0 {
		d.problems = append(d.problems, fmt.Sprintf("no address for %q: give a token an email, or the channel's URL a domain", unknown))
	}
	return d.run(ctx, recipients)
}

// mailID names a mail and its link.
func mailID(key string, r *recipient) string {
	digest := sha256.Sum256([]byte(key + r.identity()))
	return hex.EncodeToString(digest[:16])
}

func (m *mailer) compose(ctx context.Context, id string, note *flow.Notification, r *recipient) (*mail.Msg, error) {
	content := newLetter(shownTo(note, r))
	switch {
	case !note.AsksToDecide():
	case r.started:
		content.Closing = "You made this request, so this mail has no link to decide it."
	case !r.decides, m.noLinks:
		content.Closing = "Those who may decide will find it in their Stride inbox."
	default:
		l := link.Link{ID: id, Approval: note.Approval, Actor: r.actor, Tokens: r.tokens}
		if note.Deadline != nil {
			l.Expires = *note.Deadline
		}
		token, err := link.Sign(ctx, m.Auth, l)
		if err != nil {
			return nil, err
		}
		content.Link = m.linkPrefix + token
		content.Closing = "The link decides in your name, once, so please do not forward this mail. Opening it changes nothing."
	}
	from := m.server.from
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.SetMessageIDWithValue(id + from.Address[strings.LastIndex(from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated") // an automatic reply could quote the link
	message.Subject(content.subject())
	return message, errors.Join(
		message.To(r.address),
		message.SetBodyTextTemplate(textBody, content),
		message.AddAlternativeHTMLTemplate(htmlBody, content),
	)
}
