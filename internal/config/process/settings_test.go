package process_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/engine"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/worker"
)

func workerConfig(args ...string) (worker.Config, error) {
	var s struct {
		process.Redis
		process.Worker
		process.Engine
	}
	if _, err := kong.Must(&s).Parse(args); err != nil {
		return worker.Config{}, err
	}
	return s.Config(s.RedisURL, s.Engine, nil)
}

func TestDefaultsAreThoseOfTheLibrary(t *testing.T) {
	cfg, err := workerConfig()
	if err != nil || cfg.RedisURL != engine.DefaultRedisURL ||
		cfg.ShutdownTimeout != engine.DefaultShutdownTimeout || cfg.DisableInline || !maps.Equal(cfg.Queues, map[string]int{"default": 1}) {
		t.Errorf("%+v: %v", cfg, err)
	}
	f, ready := stridetest.New(t), make(chan struct{})
	f.AddWorker(worker.Config{Ready: func() { close(ready) }})
	<-ready
	if library := stridetest.Must(f.Processes(t.Context()))(t)[0]; library.Concurrency != cfg.Concurrency {
		t.Errorf("the concurrency is %d by flag, and %d in Go", cfg.Concurrency, library.Concurrency)
	}
}

func TestFlagsOverrideVariables(t *testing.T) {
	t.Setenv("STRIDE_INLINE", "false")
	t.Setenv("STRIDE_QUEUES", "default, payments = 3,")
	t.Setenv("STRIDE_SHUTDOWN_TIMEOUT", "1s")
	t.Setenv("STRIDE_ENDPOINT_MY_BANK", "http://old.test")
	t.Setenv("STRIDE_ENDPOINT_MY_BANK_HEADERS", "X-Key: k")
	cfg, err := workerConfig("--shutdown-timeout=2s", "--endpoint", "my-bank=http://new.test/a,b=c")
	if err != nil {
		t.Fatal(err)
	}
	if !cfg.DisableInline || cfg.ShutdownTimeout != 2*time.Second || !maps.Equal(cfg.Queues, map[string]int{"default": 1, "payments": 3}) {
		t.Errorf("%+v", cfg)
	}
	if bank := cfg.Endpoints["my_bank"]; bank.URL != "http://new.test/a,b=c" || bank.Headers.Get("X-Key") != "k" {
		t.Errorf("%+v", bank)
	}
}

func TestChannelsComeFromVariablesAndFlags(t *testing.T) {
	t.Setenv("STRIDE_CHANNEL_Ops_Hook", "http://old.test")
	t.Setenv("STRIDE_CHANNEL_OPS_HOOK_SECRET", "s")
	t.Setenv("STRIDE_CHANNEL_MAIL", "smtp://mail.test?from=a@b.test")
	t.Setenv("STRIDE_PUBLIC_URL", "https://stride.test")
	cfg, err := workerConfig("--channel", "ops-hook=http://new.test")
	want := map[string]worker.Channel{"ops_hook": {URL: "http://new.test", Secret: "s"}, "mail": {URL: "smtp://mail.test?from=a@b.test"}}
	if err != nil || !maps.Equal(cfg.Channels, want) || cfg.PublicURL != "https://stride.test" {
		t.Errorf("%+v: %v", cfg, err)
	}
}

func TestBadFlags(t *testing.T) {
	for flag, cause := range map[string]string{
		"--queues=a,b=x":               "b=x",
		"--queues=a,a=2":               "twice",
		"--endpoint=http://b.test?a=1": "NAME=URL",
		"--channel=smtp://b.test?a=1":  "--channel number 1",
		"--shutdown-timeout=0s":        "more than 0s",
	} {
		if _, err := workerConfig(flag); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}
