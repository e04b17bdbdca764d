package redistest

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
)

const masterName = "stride"

// Sentinel is a master, its replicas and three sentinels, which replace a master
// that has been silent for 3 s.
type Sentinel struct {
	*Deployment
	sentinels []*Server
}

// StartSentinel returns once a failover could succeed. The options are for the
// master and the replicas.
func StartSentinel(tb testing.TB, replicas int, options ...Option) *Sentinel {
	tb.Helper()
	options = append(slices.Clip(options), replicating)
	master := Start(tb, options...)
	s := &Sentinel{Deployment: &Deployment{tb: tb, Servers: []*Server{master}}}
	for range replicas {
		s.Servers = append(s.Servers, Start(tb, append(options, Settings(fmt.Sprint("replicaof ", loopback, " ", master.config.Port)))...))
	}
	s.awaitReplicas(1)
	watching := Settings(
		fmt.Sprintf("sentinel monitor %s %s %d 2", masterName, loopback, master.config.Port),
		"sentinel down-after-milliseconds "+masterName+" 3000",
		"sentinel failover-timeout "+masterName+" 5000")
	for range 3 {
		s.sentinels = append(s.sentinels, Start(tb, watching, func(s *Server) { s.config.Sentinel = true }))
	}
	addrs := addresses(s.sentinels)
	s.connect("redis+sentinel", url.Values{"master_name": {masterName}}, addrs, redis.NewFailoverClient(&redis.FailoverOptions{MasterName: masterName, SentinelAddrs: addrs}))
	known := fmt.Sprintf("name=%s,status=ok,address=%s,slaves=%d,sentinels=3", masterName, master.Addr(), replicas)
	Eventually(tb, "the sentinels to know each other and the replicas", func() bool {
		return !slices.ContainsFunc(s.sentinels, func(sentinel *Server) bool { return sentinel.Info("master0") != known })
	})
	return s
}

// Master returns the server that the first sentinel names.
func (s *Sentinel) Master() *Server {
	s.tb.Helper()
	named, err := s.sentinels[0].client.Do(s.tb.Context(), "SENTINEL", "GET-MASTER-ADDR-BY-NAME", masterName).StringSlice()
	check(s.tb, err)
	return s.Servers[slices.Index(addresses(s.Servers), net.JoinHostPort(named[0], named[1]))]
}

// KillMaster returns once a replica has taken the master's place.
func (s *Sentinel) KillMaster() (killed *Server) {
	s.tb.Helper()
	killed = s.Master()
	killed.Kill()
	Eventually(s.tb, "a new master", func() bool { return s.Master() != killed })
	return killed
}

// Failover sends SENTINEL FAILOVER, and returns once the old master is a replica.
func (s *Sentinel) Failover() {
	s.tb.Helper()
	old := s.Master()
	Eventually(s.tb, "a sentinel to begin a failover", func() bool {
		return s.sentinels[0].client.Do(s.tb.Context(), "SENTINEL", "FAILOVER", masterName).Err() == nil
	})
	Eventually(s.tb, "the old master to step down", func() bool { return old.Info("role") == "slave" })
	s.AwaitReplicas()
}

// AwaitReplicas waits until every server but the master is in step with it.
func (s *Sentinel) AwaitReplicas() { s.awaitReplicas(1) }
