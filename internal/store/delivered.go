package store

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// deliveredTTL bounds what a notification that runs out of attempts leaves behind.
	deliveredTTL = 48 * time.Hour
	// finishedTTL is for one whose worker may yet die before it has reported.
	finishedTTL = time.Hour
)

var markDeliveredScript = redis.NewScript(lua("mark_delivered"))

// Deliveries remembers which mails of a notification have been sent.
type Deliveries struct {
	conn *Conn
}

// Delivered returns the mails of a notification that need no other attempt, each
// with the server's refusal, or "" if it was sent.
func (s *Deliveries) Delivered(ctx context.Context, notification string) (map[string]string, error) {
	entries, err := s.conn.Pool.SMembers(ctx, deliveredKey(notification)).Result()
	mails := make(map[string]string, len(entries))
	for _, entry := range entries {
		mail, refusal, _ := strings.Cut(entry, " ")
		mails[mail] = refusal
	}
	return mails, err
}

// MarkDelivered adds one to them.
func (s *Deliveries) MarkDelivered(ctx context.Context, notification, mail, refusal string) error {
	entry := strings.TrimSpace(mail + " " + refusal)
	return markDeliveredScript.Run(ctx, s.conn.Pool, []string{deliveredKey(notification)}, entry, int(deliveredTTL.Seconds())).Err()
}

// ExpireDelivered shortens their life, once no attempt is meant to follow.
func (s *Deliveries) ExpireDelivered(ctx context.Context, notification string) error {
	return s.conn.Pool.Expire(ctx, deliveredKey(notification), finishedTTL).Err()
}
