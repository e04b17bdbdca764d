package redisx

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Health is what a master says of itself.
type Health struct {
	Addr       string
	Version    string
	Policy     string // maxmemory-policy
	AOF        bool
	Replicas   int // those that are in step with it
	UsedMemory int64
	MaxMemory  int64 // maxmemory, or with none the machine's memory
	Evicted    int64 // keys, since it started or its statistics were reset

	history string // changes when a server starts, or becomes a master
	replica bool
	node    bool // of a cluster
	// loadedAOF says that it has not begun to rewrite its append-only file since it started.
	loadedAOF bool
}

// Health returns that of each partition's master, by the partition's index.
func (r *Redis) Health(ctx context.Context) ([]*Health, error) {
	read := map[*redis.Client]*Health{}
	all := make([]*Health, len(r.Partitions))
	for i, p := range r.Partitions {
		master, err := p.Master(ctx)
		if err == nil && read[master] == nil {
			read[master], err = readHealth(ctx, master)
		}
		if err != nil || read[master].replica {
			p.FindMaster(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("read Redis's INFO: %w", err)
		}
		all[i] = read[master]
	}
	if r.cluster == nil { // the client of a Sentinel's master has no address
		all[0].Addr = r.addr
	}
	return all, nil
}

// A replica reports every second, so one that is this many behind has gone.
const silentReplica = 3

func readHealth(ctx context.Context, master *redis.Client) (*Health, error) {
	info, err := master.InfoMap(ctx).Result()
	number := func(section, field string) int64 {
		n, _ := strconv.ParseInt(info[section][field], 10, 64) // what is missing counts as 0
		return n
	}
	replication := info["Replication"]
	h := &Health{
		Addr: master.Options().Addr, Version: info["Server"]["redis_version"], Policy: info["Memory"]["maxmemory_policy"],
		AOF: number("Persistence", "aof_enabled") == 1, MaxMemory: number("Memory", "maxmemory"),
		UsedMemory: number("Memory", "used_memory") - number("Memory", "mem_not_counted_for_evict"),
		history:    replication["master_replid"], replica: replication["role"] == "slave", node: number("Cluster", "cluster_enabled") == 1,
	}
	h.loadedAOF = h.AOF && number("Persistence", "aof_rewrites")+number("Persistence", "aof_rewrite_scheduled") == 0
	h.Evicted = number("Stats", "evicted_keys")
	if h.MaxMemory == 0 {
		h.MaxMemory = number("Memory", "total_system_memory")
	}
	for i := range number("Replication", "connected_slaves") {
		replica := replication[fmt.Sprint("slave", i)]
		_, rest, _ := strings.Cut(replica, ",lag=")
		lag, _, _ := strings.Cut(rest, ",")
		if seconds, _ := strconv.Atoi(lag); seconds < silentReplica && strings.Contains(replica, "state=online") {
			h.Replicas++
		}
	}
	return h, err
}

const oldestRedis = 7

// Risks says each way in which the server would lose runs, and what to change.
func (h *Health) Risks() (risks []string) {
	major, _, _ := strings.Cut(h.Version, ".")
	if n, _ := strconv.Atoi(major); n < oldestRedis {
		risks = append(risks, fmt.Sprintf("its version is %q: use Redis %d.0 or later, or Valkey", h.Version, oldestRedis))
	}
	for _, risk := range []string{h.Eviction(), h.NoCopy()} {
		if risk != "" {
			risks = append(risks, risk)
		}
	}
	return risks
}

// Eviction is the risk of a server that evicts keys, or "".
func (h *Health) Eviction() string {
	if h.Policy == "noeviction" {
		return ""
	}
	return fmt.Sprintf("it evicts keys (%s): set `maxmemory-policy noeviction`", h.Policy)
}

// NoCopy is the risk of a server that has its data only in memory, or "".
func (h *Health) NoCopy() string {
	if h.AOF || h.Replicas > 0 {
		return ""
	}
	return "it has neither an append-only file nor a replica: set `appendonly yes`"
}

// Demoted reports whether the server has become a replica, as in a failover.
func (h *Health) Demoted() bool { return h.replica }
