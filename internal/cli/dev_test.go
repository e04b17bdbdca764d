//go:build unix

package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/internal/testkit/mailtest"
	"github.com/stride/stride/internal/testkit/redistest"
)

const startLarge = `stride start purchase --input '{"amount": 9000}' --id server --as bob --wait`

func (w *workspace) childRedis() *redis.Client {
	options, err := redis.ParseURL(w.read(".stride/redis-url"))
	must(w.t, err)
	client := redis.NewClient(options)
	w.t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestDevKeepsItsDataPrivateAndSynced(t *testing.T) {
	w := newWorkspace(t)
	must(t, os.Mkdir(w.path(".stride"), 0o755))
	w.dev()
	for name, want := range map[string]os.FileMode{".stride": 0o700, ".stride/token": 0o600, ".stride/redis-url": 0o600} {
		info, err := os.Stat(w.path(name))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", name, info.Mode(), want)
		}
	}
	if got := w.read(".stride/.gitignore"); got != "*" {
		t.Errorf(".gitignore holds %q", got)
	}
	settings, err := w.childRedis().ConfigGet(t.Context(), "*").Result()
	must(t, err)
	if settings["appendfsync"] != "always" || settings["requirepass"] == "" {
		t.Errorf("Redis has appendfsync %q and password %q", settings["appendfsync"], settings["requirepass"])
	}

	w.run("stride dev", 1, "another server")
	w.run("mkdir other; cd other; stride dev --listen "+strings.TrimPrefix(w.read(".stride/url"), "http://"), 1, "--listen takes another")
	w.run("stride runs", 0, "No runs")
}

func TestDevFinishesACallBeforeItStops(t *testing.T) {
	w := newWorkspace(t)
	called, release := make(chan struct{}, 10), make(chan struct{})
	payments := new(purchase.Finance).Handler()
	finance := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		called <- struct{}{}
		_, _ = receive(t.Context(), release)
		payments.ServeHTTP(reply, r)
	}))
	t.Cleanup(finance.Close)

	dev := w.dev(purchaseFile, "--endpoint", "finance="+finance.URL)
	const start = `stride start purchase --input '{"amount": 1}' --id small`
	w.run(start, 0)
	redistest.Eventually(t, "the call", func() bool { return len(called) == 1 })
	dev.interrupt()
	dev.await("shutting down")
	close(release)
	dev.wait(0, "Stopped.")

	w.dev() // with no endpoint, a second call would fail
	w.run(start+" --wait", 0, `"pay_1"`)
}

func TestDevExitsWhenItsRedisDies(t *testing.T) {
	w := newWorkspace(t)
	dev := w.dev(purchaseFile)
	w.run(startLarge, 0)
	pid, err := strconv.Atoi(w.childRedis().InfoMap(t.Context(), "server").Item("Server", "process_id"))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	dev.wait(1, "the child Redis has died")

	w.dev()
	w.run("stride inbox", 0, "server~9")
}

func TestDevOnAGivenRedisAndToken(t *testing.T) {
	const token = "a-token-of-the-users-own"
	server := redistest.Start(t)
	w := newWorkspace(t, "STRIDE_REDIS_URL="+server.URL(), "STRIDE_ADMIN_TOKEN="+token)
	dev := w.start("stride", "dev", purchaseFile, "--json")
	dev.await(`"published":[{"name":"purchase","version":1}]`)
	w.run("stride workflows", 1, "Set STRIDE_TOKEN")
	w.run("STRIDE_TOKEN="+token+" stride workflows", 0, "purchase")
	dev.interrupt()
	dev.wait(0)
	w.run(`echo "[$(ls .stride)]"`, 0, "[]")
	if keys := server.Client().Keys(t.Context(), "stride:*").Val(); len(keys) == 0 {
		t.Error("the given Redis is down or was not used")
	}
}

func TestDevWritesNothingIfItCannotStart(t *testing.T) {
	w := newWorkspace(t)
	w.run(`stride=$(command -v stride); PATH= $stride dev`, 1, "apt-get install redis-server", "STRIDE_REDIS_URL")
	w.run("stride dev missing.yaml", 1, "missing.yaml")
	w.run("test ! -e .stride", 0)
}

func TestDevMailsLinksToItsOwnAddress(t *testing.T) {
	server := mailtest.Start(t)
	w := newWorkspace(t, "STRIDE_CHANNEL_MAIL="+server.URL()+"&domain=example.com")
	must(t, os.WriteFile(w.path("ask.yaml"), []byte(`{name: ask, start: a, nodes: {a: {type: approval, assignees: ["user:ann"], channel: mail}}}`), 0o600))
	dev := w.dev("ask.yaml")
	address := w.read(".stride/url")
	dev.require("links in mail lead to " + address)
	w.run("stride start ask", 0)
	redistest.Eventually(t, "the mail", func() bool { return len(server.Mails()) == 1 })
	if text := server.Mails()[0].Text; !strings.Contains(text, address+"/decide/") {
		t.Errorf("no link to %s in %s", address, text)
	}
}

func TestDevLogsThatItCutATornWrite(t *testing.T) {
	w := newWorkspace(t)
	const warning = "that write was cut off"
	first := w.dev()
	if first.stop(); strings.Contains(first.output(), warning) {
		t.Errorf("a first start logged:\n%s", first.output())
	}
	path := redistest.LastAOF(t, w.path(".stride/redis"))
	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(whole, "*3\r\n$3\r\nSE"...), 0o600))
	w.dev().require(warning)
}
