package test

import (
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/apitest"
	"github.com/stride/stride/internal/testkit/redistest"
)

// stopDuringPayment sends SIGTERM to the first worker while it is paying.
func (f *fleet) stopDuringPayment() purchase {
	p := mixedPurchases(1)[0]
	f.finance.hold(p.amount)
	f.api.Post("/v1/runs", p.start()).Want(http.StatusCreated)
	redistest.Eventually(f.t, "the payment to be in flight", f.finance.holdsAll)
	f.workers[0].signal(syscall.SIGTERM)
	f.workers[0].awaitLog("shutting down")
	return p
}

func TestSIGTERMLetsACallFinish(t *testing.T) {
	f := newFleet(t, 1, 1)
	probe := apitest.New(t, f.workers[0].awaitReady())
	probe.Get("/readyz").Want(http.StatusOK)
	p := f.stopDuringPayment()
	probe.Get("/healthz").Want(http.StatusOK)
	probe.Get("/readyz").Want(http.StatusServiceUnavailable, "shutting down")

	f.finance.release()
	f.workers[0].wantExit(0)
	redistest.Eventually(t, "the run to complete with no worker", func() bool { return len(f.runs(flow.Completed)) == 1 })
	if err, calls := f.check(p), len(f.finance.keys(p.amount)); err != nil || calls != 1 {
		t.Errorf("%d calls: %v", calls, err)
	}
	f.schedulers[0].signal(syscall.SIGTERM)
	f.schedulers[0].wantExit(0)
}

func TestSecondSignalExitsAtOnce(t *testing.T) {
	f := newFleet(t, 1, 1)
	f.stopDuringPayment()
	f.workers[0].signal(syscall.SIGINT)
	f.workers[0].wantExit(1)
}

func TestProcessesOutlastRedis(t *testing.T) {
	f := newFleet(t, 1, 1)
	awaitReadiness := func(status int) {
		for _, p := range f.processes() {
			probe := apitest.New(t, p.awaitReady())
			redistest.Eventually(t, p.name+" to be "+http.StatusText(status), func() bool { return probe.Get("/readyz").Status == status })
			probe.Get("/healthz").Want(http.StatusOK)
		}
	}
	f.redis.Kill()
	awaitReadiness(http.StatusServiceUnavailable)
	for _, program := range []string{"scheduler", "worker"} {
		late := f.launch(program)
		late.awaitLog("waiting for Redis")
		late.signal(syscall.SIGTERM)
		late.wantExit(0)
	}
	f.redis.Restart()
	awaitReadiness(http.StatusOK)
	f.api.Post("/v1/runs?wait=1m", mixedPurchases(1)[0].start()).Want(http.StatusCreated, `"stage":"paid"`)
}

func TestProcessesTurnUnreadyAndSayWhy(t *testing.T) {
	f := newFleet(t, 1, 1)
	awaitReadiness := func(status int, reason string) {
		for _, p := range f.processes() {
			probe := apitest.New(t, p.awaitReady())
			redistest.Eventually(t, p.name+" to say "+reason, func() bool {
				answer := probe.Get("/readyz")
				return answer.Status == status && strings.Contains(answer.Body, reason)
			})
			probe.Get("/healthz").Want(http.StatusOK)
			if status != http.StatusOK {
				p.awaitLog(reason)
			}
		}
	}
	do := func(command ...any) {
		if err := f.redis.Client().Do(t.Context(), command...).Err(); err != nil {
			t.Fatal(err)
		}
	}
	start := mixedPurchases(1)[0].start()
	do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	awaitReadiness(http.StatusServiceUnavailable, "evicts keys")
	f.api.Post("/v1/runs", start).Want(http.StatusServiceUnavailable, "maxmemory-policy noeviction")

	do("CONFIG", "SET", "maxmemory-policy", "noeviction")
	awaitReadiness(http.StatusOK, "ok")
	f.api.Post("/v1/runs?wait=1m", start).Want(http.StatusCreated, `"stage":"paid"`)

	do("FLUSHALL")
	awaitReadiness(http.StatusServiceUnavailable, "emptied")
	f.api.Post("/v1/runs", start).Want(http.StatusServiceUnavailable, "emptied")
	for _, p := range f.processes() {
		p.signal(syscall.SIGTERM)
		p.wantExit(0)
	}
}

func TestBadSettingsAreNamedAndSecretsAreNot(t *testing.T) {
	f := newFleet(t, 1, 0)
	const secret = "hunter2"
	taken := "STRIDE_LISTEN=" + f.schedulers[0].awaitReady()
	for _, c := range []struct {
		command, variable string
		code              int
		want              string
	}{
		{"scheduler --help", "STRIDE_REDIS_URL=redis://:" + secret + "@" + f.redis.Addr(), 0, "STRIDE_ADMIN_TOKEN"},
		{"worker --help", "STRIDE_ENDPOINT_FINANCE_HEADERS=Authorization: " + secret, 0, "STRIDE_QUEUES"},
		{"scheduler", taken, 1, "address already in use"},
		{"worker", taken, 1, "address already in use"},
		{"scheduler", "STRIDE_REDIS_URL=redis://:" + secret + "@%", 1, "Redis URL"},
		{"scheduler", "STRIDE_LOG_LEVEL=loud", 1, "log level"},
		{"scheduler", "STRIDE_SHUTDOWN_TIMEOUT=-1s", 80, "shutdown-timeout"},
		{"worker", "STRIDE_INLINE=perhaps", 1, "inline"},
		{"worker", "STRIDE_QUEUES=default,payments=many", 1, "payments=many"},
		{"worker --endpoint " + secret, "STRIDE_QUEUES=default", 1, "NAME=URL"},
	} {
		words := strings.Fields(c.command)
		p := launch(t, words[0], []string{"STRIDE_ADMIN_TOKEN=" + secret, "STRIDE_REDIS_URL=" + f.redis.URL(), c.variable}, words[1:]...)
		p.wantExit(c.code)
		if log := p.log(); !strings.Contains(log, c.want) || strings.Contains(log, secret) {
			t.Errorf("%s %s: want %q and no secret in:\n%s", c.variable, c.command, c.want, log)
		}
	}
}

func TestImports(t *testing.T) {
	for dir, barred := range map[string]string{"../cmd/worker": "stride/internal/server/api", "./outsider": "stride/stride"} {
		output, err := exec.Command("go", "list", "-f", "{{.Deps}}", dir).CombinedOutput()
		if err != nil || strings.Contains(string(output), barred) {
			t.Errorf("%s must not depend on %s: %v\n%s", dir, barred, err, output)
		}
	}
}
