package redistest

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	clusterMasters = 3
	clusterSlots   = 16384
	migrateBatch   = 100
	// failoverExpiry is when Redis has given up on a CLUSTER FAILOVER.
	failoverExpiry = 6 * time.Second
)

// Cluster is three masters with a third of the slots each, and their replicas. It
// replaces a master that has been silent for 4 s.
type Cluster struct {
	*Deployment
	ids map[*Server]string
}

// StartCluster gives each master that many replicas. It takes the 2 s for which a
// new master refuses writes.
func StartCluster(tb testing.TB, replicas int, options ...Option) *Cluster {
	tb.Helper()
	c := &Cluster{&Deployment{tb: tb}, map[*Server]string{}}
	for i := range clusterMasters * (1 + replicas) {
		node := Start(tb, append(slices.Clip(options), replicating, clustered)...)
		node.do("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		if i < clusterMasters {
			node.do("CLUSTER", "ADDSLOTSRANGE", i*clusterSlots/clusterMasters, (i+1)*clusterSlots/clusterMasters-1)
		}
		for _, other := range c.Servers {
			node.do("CLUSTER", "MEET", loopback, other.config.Port, other.busPort)
		}
		id, err := node.client.ClusterMyID(tb.Context()).Result()
		check(tb, err)
		c.Servers, c.ids[node] = append(c.Servers, node), id
	}
	for i, replica := range c.Servers[clusterMasters:] {
		Eventually(tb, "a replica to know its master", func() bool {
			return replica.client.ClusterReplicate(tb.Context(), c.ids[c.Servers[i%clusterMasters]]).Err() == nil
		})
	}
	c.AwaitWhole()
	addrs := addresses(c.Servers)
	c.connect("redis+cluster", url.Values{}, addrs, redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs}))
	return c
}

func clustered(s *Server) {
	s.busPort = s.freePort()
	Settings("cluster-enabled yes", "cluster-port "+strconv.Itoa(s.busPort), "cluster-node-timeout 4000", "cluster-allow-replica-migration no")(s)
}

// AwaitWhole waits until every node is up, and all agree on who is a replica.
func (c *Cluster) AwaitWhole() {
	c.tb.Helper()
	c.awaitReplicas(clusterMasters)
	Eventually(c.tb, "the cluster's nodes to agree", func() bool {
		return !slices.ContainsFunc(c.Servers, func(s *Server) bool {
			nodes, info := s.client.ClusterNodes(c.tb.Context()).Val(), s.client.ClusterInfo(c.tb.Context()).Val()
			return !strings.Contains(info, "cluster_state:ok") || !strings.Contains(info, "cluster_slots_ok:16384") ||
				strings.Count(nodes, "slave") != len(c.Servers)-clusterMasters || strings.Contains(nodes, "fail")
		})
	})
}

// Slot returns the slot of a key.
func (c *Cluster) Slot(key string) int {
	c.tb.Helper()
	slot, err := c.client.ClusterKeySlot(c.tb.Context(), key).Result()
	check(c.tb, err)
	return int(slot)
}

// Owner returns the master that serves a slot.
func (c *Cluster) Owner(slot int) (owner *Server) {
	c.tb.Helper()
	Eventually(c.tb, "a master to own the slot", func() bool {
		return slices.ContainsFunc(c.Masters(), func(master *Server) bool {
			owner = master
			return c.believes(master, slot, master)
		})
	})
	return owner
}

func (c *Cluster) believes(node *Server, slot int, owner *Server) bool {
	return slices.ContainsFunc(node.client.ClusterSlots(c.tb.Context()).Val(), func(r redis.ClusterSlot) bool { //nolint:staticcheck // it is what Stride's client goes by
		return r.Start <= slot && slot <= r.End && r.Nodes[0].ID == c.ids[owner]
	})
}

// KillMaster returns once a replica has taken the master's place.
func (c *Cluster) KillMaster(master *Server) {
	c.tb.Helper()
	master.Kill()
	Eventually(c.tb, "a replica to take over", func() bool { return len(c.Masters()) == clusterMasters })
}

// Failover has a master's replica take its place in good order, by CLUSTER FAILOVER.
func (c *Cluster) Failover(master *Server) {
	c.tb.Helper()
	replica := c.Servers[slices.IndexFunc(c.Servers, func(s *Server) bool { return s.Count("master_port") == master.config.Port })]
	var asked time.Time
	Eventually(c.tb, "the replica to take over", func() bool {
		if time.Since(asked) > failoverExpiry {
			asked = time.Now()
			_ = replica.client.ClusterFailover(c.tb.Context()).Err() // its role tells
		}
		return replica.Info("role") == "master"
	})
	c.AwaitWhole()
}

// Migrate moves a slot to another master in batches of keys, as redis-cli does.
func (c *Cluster) Migrate(slot int, to *Server) {
	c.tb.Helper()
	from := c.Owner(slot)
	to.do("CLUSTER", "SETSLOT", slot, "IMPORTING", c.ids[from])
	from.do("CLUSTER", "SETSLOT", slot, "MIGRATING", c.ids[to])
	for {
		keys, err := from.client.ClusterGetKeysInSlot(c.tb.Context(), slot, migrateBatch).Result()
		check(c.tb, err)
		if len(keys) == 0 {
			break
		}
		args := []any{"MIGRATE", loopback, to.config.Port, "", 0, patience.Milliseconds(), "KEYS"}
		for _, key := range keys {
			args = append(args, key)
		}
		from.do(args...)
	}
	for _, master := range append([]*Server{to, from}, c.Masters()...) {
		master.do("CLUSTER", "SETSLOT", slot, "NODE", c.ids[to])
	}
	Eventually(c.tb, "every node to know the slot's new owner", func() bool {
		return !slices.ContainsFunc(c.Servers, func(s *Server) bool { return !c.believes(s, slot, to) })
	})
}
