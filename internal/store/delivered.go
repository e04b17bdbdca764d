package store

import (
	"context"
	"time"
)

// deliveredTTL bounds what a notification that runs out of attempts leaves behind.
const deliveredTTL = 24 * time.Hour

// Delivered returns the mails that earlier attempts at a notification have sent.
func (s *Store) Delivered(ctx context.Context, notification string) (map[string]struct{}, error) {
	return s.Pool.SMembersMap(ctx, deliveredKey(notification)).Result()
}

// MarkDelivered adds one to them.
func (s *Store) MarkDelivered(ctx context.Context, notification, mail string) error {
	tx := s.Pool.TxPipeline()
	tx.SAdd(ctx, deliveredKey(notification), mail)
	tx.Expire(ctx, deliveredKey(notification), deliveredTTL)
	_, err := tx.Exec(ctx)
	return err
}

// ForgetDelivered drops them, once no attempt will follow.
func (s *Store) ForgetDelivered(ctx context.Context, notification string) error {
	return s.Pool.Del(ctx, deliveredKey(notification)).Err()
}
