package redisx

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/stride/stride/internal/config/address"
)

// poolSize leaves room beside a wait on each partition, and for the pipelines
// that spill over from go-redis's small pool for those.
const poolSize = 64

// newClient reads a Redis URL. Its scheme may end in +sentinel or +cluster.
func newClient(redisURL string) (client redis.UniversalClient, addr string, err error) {
	u, err := url.Parse(strings.TrimSpace(redisURL))
	if err != nil { // which quotes the URL, and so its password
		return nil, "", errors.New("it is not a URL such as redis://:password@host:6379/0")
	}
	if u.Scheme != "unix" && address.HasStrayAt(redisURL) {
		return nil, "", errors.New("it has an @ out of place; " + address.EscapeAdvice)
	}
	if err := checkReadTimeout(u.Query().Get("read_timeout")); err != nil {
		return nil, "", err
	}
	var topology string
	u.Scheme, topology, _ = strings.Cut(u.Scheme, "+")
	switch topology {
	case "":
		client, err = singleClient(u)
	case "sentinel":
		client, err = sentinelClient(u)
	case "cluster":
		client, err = clusterClient(u)
	default:
		err = fmt.Errorf("%.20q in its scheme must be sentinel or cluster", topology)
	}
	return client, cmp.Or(u.Host, u.Path), err
}

// LongestBlock is how long a blocking command may wait.
const LongestBlock = time.Second

// checkReadTimeout is needed as go-redis allows a blocking command no extra time
// in a pipeline. It reads a bare number as seconds.
func checkReadTimeout(text string) error {
	const least = 2 * max(LongestBlock, confirmTimeout)
	timeout, err := time.ParseDuration(text)
	if err != nil {
		timeout, _ = time.ParseDuration(text + "s") // go-redis reports what is neither
	}
	if 0 < timeout && timeout < least {
		return fmt.Errorf("its read_timeout must be at least %s, as Stride has Redis wait for tasks and replicas", least)
	}
	return nil
}

func noNotifications() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}

func singleClient(u *url.URL) (redis.UniversalClient, error) {
	o, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	o.DialerRetries, o.PoolSize, o.MaintNotificationsConfig = 1, cmp.Or(o.PoolSize, poolSize), noNotifications()
	return redis.NewClient(o), nil
}

// sentinelClient takes the URL's user for Redis's, as in the other kinds of URL,
// where go-redis would take it for the sentinels'.
func sentinelClient(u *url.URL) (redis.UniversalClient, error) {
	query := u.Query()
	sentinelUser, sentinelPassword := query.Get("sentinel_username"), query.Get("sentinel_password")
	query.Del("sentinel_username")
	query.Del("sentinel_password")
	u.RawQuery = query.Encode()
	o, err := redis.ParseFailoverURL(u.String())
	switch {
	case err != nil:
		return nil, err
	case o.MasterName == "":
		return nil, errors.New("it needs ?master_name=NAME")
	case o.ReplicaOnly || o.RouteByLatency || o.RouteRandomly:
		return nil, errReplicaReads
	}
	o.Username, o.Password = cmp.Or(o.SentinelUsername, o.Username), cmp.Or(o.SentinelPassword, o.Password)
	o.SentinelUsername, o.SentinelPassword = sentinelUser, sentinelPassword
	if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // each server is checked against its own address
	}
	o.DialerRetries, o.PoolSize = 1, cmp.Or(o.PoolSize, poolSize)
	return redis.NewFailoverClient(o), nil
}

func clusterClient(u *url.URL) (redis.UniversalClient, error) {
	o, err := redis.ParseClusterURL(u.String())
	if err != nil {
		return nil, err
	}
	if o.ReadOnly || o.RouteByLatency || o.RouteRandomly {
		return nil, errReplicaReads
	}
	o.DialerRetries, o.PoolSize, o.MaintNotificationsConfig = 1, cmp.Or(o.PoolSize, poolSize), noNotifications()
	o.ClusterStateReloadInterval = cmp.Or(o.ClusterStateReloadInterval, 5*time.Second)
	return redis.NewClusterClient(o), nil
}

var errReplicaReads = errors.New("it asks to read from replicas, which may be behind: Stride reads only from masters")
