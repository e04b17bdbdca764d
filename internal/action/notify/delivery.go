package notify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/action/call"
	"github.com/stride/stride/internal/action/redact"
	"github.com/stride/stride/internal/redisx"
	"github.com/stride/stride/internal/server/link"
	"github.com/stride/stride/tasks"
)

const (
	// A call begins no mail after batchTime, and leaves the rest to another. So a long
	// list neither holds up its run nor has a mail cut off by a timeout or a shutdown.
	batchTime    = 5 * time.Second
	betweenCalls = 250 * time.Millisecond
)

var errOutOfTime = errors.New("there was no time for the other recipients")

// delivery is one call's part in mailing a notification.
type delivery struct {
	*mailer
	note  *flow.Notification
	key   string
	began time.Time

	settled  int // mails that this call has sent, or seen refused for good
	problems []string
	retry    flow.FailureKind // set if another attempt could help with any of them
}

func (d *delivery) run(ctx context.Context, recipients []recipient) error {
	pending, err := d.pending(ctx, recipients)
	if err == nil && len(pending) > 0 {
		err = d.sendTo(ctx, pending)
	}
	if d.settled > 0 && (errors.Is(err, errOutOfTime) || brokeOff(err)) { // some servers take only so many mails in a session
		return fmt.Errorf("mail on channel %q: %d of %d are still to send: %w",
			d.channel, len(pending)-d.settled, len(recipients), tasks.Postpone(betweenCalls))
	}
	if err != nil {
		d.addRetryable(d.describe(err), err)
	}
	if d.retry == "" {
		_ = d.Deliveries.ExpireDelivered(ctx, d.key) // or else it expires later
	}
	if len(d.problems) == 0 {
		return nil
	}
	err = fmt.Errorf("mail on channel %q: %s", d.channel, strings.Join(d.problems, "; "))
	if d.retry == "" {
		return tasks.Permanent(err)
	}
	return &call.Error{Err: err, Kind: d.retry}
}

// pending leaves out those whose mail an earlier call has settled. Each attempt begins
// with another person, so that a mail which breaks the connection holds up no other.
func (d *delivery) pending(ctx context.Context, recipients []recipient) ([]recipient, error) {
	settled, err := d.Deliveries.Delivered(ctx, d.key)
	if err != nil {
		return nil, err
	}
	var pending []recipient
	for _, r := range recipients {
		if refusal, done := settled[mailID(d.key, &r)]; !done {
			pending = append(pending, r)
		} else if refusal != "" {
			d.problems = append(d.problems, refusal)
		}
	}
	first := max(call.ScopeOf(ctx).Attempt-1, 0) % max(len(pending), 1)
	return slices.Concat(pending[first:], pending[:first]), nil
}

// sendTo returns an error that is not one person's own.
func (d *delivery) sendTo(ctx context.Context, pending []recipient) error {
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	session, err := d.server.dial(connected)
	if err != nil {
		return d.logRefusal(ctx, err)
	}
	defer session.quit()
	for i := range pending {
		if d.outOfTime() && i > 0 {
			return errOutOfTime
		}
		if err := d.sendOne(ctx, session, &pending[i]); err != nil {
			return err
		}
	}
	return nil
}

// outOfTime allows a call that has settled nothing to try for longer, as it will cost an attempt.
func (d *delivery) outOfTime() bool {
	spent := time.Since(d.began)
	return spent > batchTime && d.settled > 0 || spent > mailTimeout
}

func (d *delivery) sendOne(ctx context.Context, session *session, r *recipient) error {
	id, refusal := mailID(d.key, r), ""
	message, err := d.compose(ctx, id, d.note, r)
	if err != nil {
		return err
	}
	switch err := session.send(message); {
	case err == nil:
	case replyCode(err) == 0, refusesChannel(err):
		return d.logRefusal(ctx, err)
	case replyCode(err)/100 == 5:
		refusal = r.address + ": " + d.describe(err)
		d.problems = append(d.problems, refusal)
	default:
		d.addRetryable(r.address+": "+d.describe(err), err)
		return nil
	}
	d.settled++
	return redisx.Retry(ctx, func() error { return d.Deliveries.MarkDelivered(context.WithoutCancel(ctx), d.key, id, refusal) })
}

// logRefusal tells the operator if the server has turned down the channel itself. It returns err.
func (d *delivery) logRefusal(ctx context.Context, err error) error {
	if replyCode(err) != 0 {
		d.log.ErrorContext(ctx, "the mail server refuses this channel: check its login and sender", "channel", d.channel, "error", d.describe(err))
	}
	return err
}

func (d *delivery) addRetryable(problem string, cause error) {
	d.problems, d.retry = append(d.problems, problem), flow.FailureError
	if replyCode(cause) == 0 {
		d.retry = flow.FailureNetwork
	}
}

// quotedLink matches a link in the refusal of a content filter.
var quotedLink = regexp.MustCompile(link.Path + `\S+`)

// describe leaves out the credentials that a server may repeat.
func (m *mailer) describe(err error) string {
	return quotedLink.ReplaceAllString(m.server.redactor.Text(err.Error()), link.Path+redact.Mark)
}
