package redisx

import "context"

// On a cluster, a key that is in no partition may be on any master.

// Nearest returns a partition on the master that holds a key, or else home.
func (r *Redis) Nearest(ctx context.Context, key string) (*Partition, error) {
	holder, err := r.slotOf(key).Master(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range r.Partitions {
		if master, err := p.Master(ctx); err == nil && master == holder {
			return p, nil
		}
	}
	return r.Home(), nil
}

// ConfirmingAt is Partition.Confirming for a script whose only key is in no partition.
func (r *Redis) ConfirmingAt(key string, replicas int) Conn {
	return r.slotOf(key).Confirming(replicas)
}

func (r *Redis) slotOf(key string) *Partition { return &Partition{Prefix: key, redis: r} }
