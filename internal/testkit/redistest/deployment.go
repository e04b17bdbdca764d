package redistest

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// Deployment is the servers behind one URL.
type Deployment struct {
	// Servers are the masters and replicas.
	Servers []*Server

	tb     testing.TB
	url    string
	client Client
}

// Client is a client of one server, of a master by its sentinels, or of a cluster.
type Client = redis.UniversalClient

// Alone returns the deployment that has only this server.
func (s *Server) Alone() *Deployment {
	return &Deployment{Servers: []*Server{s}, tb: s.tb, url: s.URL(), client: s.client}
}

// URL returns the URL that Stride is to be given.
func (d *Deployment) URL() string { return d.url }

// Client returns the one shared client, which follows failovers and is closed with the test.
func (d *Deployment) Client() Client { return d.client }

// Kill ends every server with SIGKILL.
func (d *Deployment) Kill() {
	for _, s := range d.Servers {
		s.Kill()
	}
}

// Restart kills every server, and starts it again on the same port and data.
func (d *Deployment) Restart() {
	d.tb.Helper()
	d.Kill()
	for _, s := range d.Servers {
		s.launch()
	}
}

// Masters returns the servers that are up and hold themselves to be masters.
func (d *Deployment) Masters() []*Server {
	return slices.DeleteFunc(slices.Clone(d.Servers), func(s *Server) bool { return s.Info("role") != "master" })
}

// Keys returns the keys that match a pattern, on every master.
func (d *Deployment) Keys(pattern string) (keys []string, err error) {
	masters := d.Masters()
	if len(masters) == 0 {
		return nil, redis.ErrClosed
	}
	for _, master := range masters {
		found, err := master.client.Keys(d.tb.Context(), pattern).Result()
		if err != nil {
			return nil, err
		}
		keys = append(keys, found...)
	}
	return keys, nil
}

// replicating lets a replica join at once.
var replicating = Settings("repl-diskless-sync-delay 0")

// awaitReplicas waits until there are that many masters, and every other server is in step with one.
func (d *Deployment) awaitReplicas(masters int) {
	d.tb.Helper()
	Eventually(d.tb, "every replica to be in step", func() bool {
		found, online := d.Masters(), 0
		for _, master := range found {
			online += strings.Count(master.client.Info(d.tb.Context(), "replication").Val(), "state=online")
		}
		return len(found) == masters && online == len(d.Servers)-masters
	})
}

// connect names all the servers in the deployment's URL.
func (d *Deployment) connect(scheme string, query url.Values, addrs []string, client Client) {
	query["addr"] = addrs[1:]
	d.url, d.client = (&url.URL{Scheme: scheme, User: d.Servers[0].url.User, Host: addrs[0], RawQuery: query.Encode()}).String(), client
	d.tb.Cleanup(func() { _ = client.Close() })
}

func addresses(servers []*Server) (addrs []string) {
	for _, s := range servers {
		addrs = append(addrs, s.Addr())
	}
	return addrs
}
