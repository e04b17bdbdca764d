package notify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/call"
	"github.com/stride/stride/internal/link"
	"github.com/stride/stride/internal/redact"
	"github.com/stride/stride/tasks"
)

type mailer struct {
	*Notifier
	channel string
	server  *mailServer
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
	people := directory{m.Store, m.server.domain}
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
	var problems troubles
	if err := m.deliver(ctx, note, recipients, &problems); err != nil {
		problems.add("", err)
	}
	if len(unknown) > 0 {
		problems.texts = append(problems.texts,
			fmt.Sprintf("no address for %q: give a token an email, or the channel's URL a domain", unknown))
	}
	if problems.retry == "" {
		_ = m.Store.ForgetDelivered(ctx, tasks.IdempotencyKey(ctx)) // or else it expires
	}
	return m.failure(problems)
}

// deliver skips those whom an earlier attempt reached, so that a retry neither
// repeats their mail nor spends its time on it.
func (m *mailer) deliver(ctx context.Context, note *flow.Notification, recipients []recipient, problems *troubles) error {
	key := tasks.IdempotencyKey(ctx)
	delivered, err := m.Store.Delivered(ctx, key)
	if err != nil || len(recipients) == 0 {
		return err
	}
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	session, err := m.server.dial(connected)
	if err != nil {
		return err
	}
	defer session.quit()
	content := newLetter(note)
	for _, r := range recipients {
		id := mailID(key, &r)
		if _, done := delivered[id]; done {
			continue
		}
		message, err := m.compose(ctx, id, note, content, &r)
		if err != nil {
			return err
		}
		if err := session.send(message); replyCode(err) != 0 {
			problems.add(r.address+": ", err)
		} else if err != nil {
			return err
		} else if err := m.Store.MarkDelivered(context.WithoutCancel(ctx), key, id); err != nil {
			return err
		}
	}
	return nil
}

// mailID names a mail and its link.
func mailID(key string, r *recipient) string {
	digest := sha256.Sum256([]byte(key + r.identity()))
	return hex.EncodeToString(digest[:16])
}

func (m *mailer) compose(ctx context.Context, id string, note *flow.Notification, content letter, r *recipient) (*mail.Msg, error) {
	switch {
	case !note.AsksToDecide():
	case r.started:
		content.Closing = "You made this request, so this mail has no link to decide it."
	case !r.decides:
		content.Closing = "Those who may decide will find it in their Stride inbox."
	default:
		l := link.Link{ID: id, Approval: note.Approval, Actor: r.actor, Tokens: r.tokens}
		if note.Deadline != nil {
			l.Expires = *note.Deadline
		}
		token, err := link.Sign(ctx, m.Store, l)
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

// troubles is what went wrong in one attempt.
type troubles struct {
	texts []string
	retry flow.FailureKind // set if another attempt could help with any of it
}

func (t *troubles) add(prefix string, err error) {
	t.texts = append(t.texts, prefix+err.Error())
	if code := replyCode(err); code == 0 {
		t.retry = flow.FailureNetwork
	} else if code/100 != 5 {
		t.retry = flow.FailureError
	}
}

// quotedLink matches a link in the refusal of a content filter.
var quotedLink = regexp.MustCompile(link.Path + `\S+`)

func (m *mailer) failure(t troubles) error {
	if len(t.texts) == 0 {
		return nil
	}
	text := redact.New(m.server.password).Text(strings.Join(t.texts, "; "))
	err := fmt.Errorf("mail on channel %q: %s", m.channel, quotedLink.ReplaceAllString(text, link.Path+"[redacted]"))
	if t.retry == "" {
		return tasks.Permanent(err)
	}
	return &call.Error{Err: err, Kind: t.retry}
}
