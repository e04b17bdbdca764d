package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/config/process"
	"github.com/stride/stride/internal/redisx/redisserver"
	"github.com/stride/stride/observability"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/worker"
)

const redisStopTimeout = 30 * time.Second

type devCommand struct {
	Files      []string `arg:"" optional:"" name:"file" help:"A definition to publish."`
	RedisURL   string   `env:"STRIDE_REDIS_URL" placeholder:"URL" help:"Use this Redis, in place of a child redis-server or valkey-server."`
	Listen     string   `env:"STRIDE_LISTEN" placeholder:"ADDRESS" help:"Address of the HTTP API (default: 127.0.0.1:8480)."`
	AdminToken string   `env:"STRIDE_ADMIN_TOKEN" placeholder:"TOKEN" help:"Bearer token of the API. With none, one is made and kept in ./.stride."`
	JaegerURL  string   `env:"STRIDE_JAEGER_URL" placeholder:"URL" help:"The address of Jaeger's UI, for the console's links to traces."`
	process.Keeping
	process.Worker
	process.Engine
	process.Logging
}

// dev is one run of `stride dev`.
type dev struct {
	*terminal
	workflows []*flow.Workflow
	scheduler scheduler.Config
	worker    worker.Config
	ownRedis  bool
	ownToken  bool
}

func (c *devCommand) Run(t *terminal) error {
	return process.Run("stride-dev", c.Logging, func(ctx context.Context, log *slog.Logger) error {
		d, err := c.prepare(t, log)
		if err != nil {
			return err
		}
		if d.ownRedis {
			err = d.serveOnChildRedis(ctx)
		} else {
			err = d.serve(ctx, c.RedisURL)
		}
		if err == nil {
			t.say("Stopped. Start it again, and its runs go on.")
		}
		return err
	})
}

// prepare checks what it can before it writes anything.
func (c *devCommand) prepare(t *terminal, log *slog.Logger) (d *dev, err error) {
	d = &dev{terminal: t, ownRedis: c.RedisURL == "", ownToken: strings.TrimSpace(c.AdminToken) == ""}
	d.scheduler = scheduler.Config{
		Listen: cmp.Or(c.Listen, defaultAddress), AdminToken: strings.TrimSpace(c.AdminToken),
		ThrowawayRedis: c.ThrowawayRedis, DisableInline: !c.Inline, ShutdownTimeout: c.ShutdownTimeout, Logger: log, Metrics: observability.Metrics,
		Console: scheduler.Console{PublicURL: c.PublicURL, JaegerURL: c.JaegerURL}, Keeping: devKeeping(c.Keeping, d.ownRedis),
	}
	if d.workflows, err = parseAll(c.Files, nothingPublished); err != nil {
		return nil, err
	}
	if d.worker, err = c.Config(c.RedisURL, c.Engine, log); err != nil {
		return nil, err
	}
	if _, err := redisserver.Find(); err != nil && d.ownRedis {
		return nil, fmt.Errorf("%w\nOr set STRIDE_REDIS_URL to a Redis that you have. `stride demo` needs neither", err)
	}
	if err = makeDevDir(); err == nil && d.ownToken {
		d.scheduler.AdminToken, err = devToken()
	}
	return d, err
}

func (d *dev) serveOnChildRedis(ctx context.Context) error {
	redis, err := redisserver.Start(ctx, redisserver.Config{Dir: devPath("redis"), Fsync: redisserver.FsyncAlways, Password: rand.Text()})
	if err != nil {
		return unlessInterrupted(err)
	}
	if redis.Repaired {
		d.scheduler.Logger.Warn("Redis's append-only file ended inside a write, as after a crash; that write was cut off", "dir", devPath("redis"))
	}
	defer os.Remove(devPath(redisURLFile))
	served := make(chan error, 1)
	if err := writeDevFile(redisURLFile, redis.URL()); err != nil {
		served <- err
	} else {
		go func() { served <- d.serve(ctx, redis.URL()) }()
	}

	select {
	case err = <-served:
	case <-redis.Exited():
		// Nothing can drain without Redis, so nothing is waited for.
		_ = os.Remove(devPath(urlFile)) // it may not have been written yet
		err = errors.New("the child Redis has died. What it accepted is in " + devPath("redis") + ": start `stride dev` again to go on")
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisStopTimeout)
	defer cancel()
	return errors.Join(redis.Stop(stopping), err) // Redis's log comes first, so that it buries nothing
}

func (d *dev) serve(ctx context.Context, redisURL string) error {
	d.scheduler.RedisURL, d.worker.RedisURL = redisURL, redisURL
	err := withStack(ctx, d.scheduler, d.worker, func(ctx context.Context, api *remote) error {
		published := []client.Published{}
		for _, workflow := range d.workflows {
			version, err := publish(ctx, api, workflow)
			if err != nil {
				return fmt.Errorf("publish %s: %w", workflow.Name(), err)
			}
			published = append(published, version.value.Published)
		}
		if err := writeDevFile(urlFile, api.base); err != nil {
			return err
		}
		defer os.Remove(devPath(urlFile))
		link, err := loginLink(ctx, api)
		if err != nil {
			return err
		}
		if err := d.greet(api.base, link, published); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "listen" {
		return fmt.Errorf("%w\nIs Stride running already? --listen takes another address, such as 127.0.0.1:8490", err)
	}
	return unlessInterrupted(err)
}

// unlessInterrupted drops the error of a start that Ctrl-C cut short.
func unlessInterrupted(err error) error {
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (d *dev) greet(url, link string, published []client.Published) error {
	data, token, example := "in the Redis at STRIDE_REDIS_URL", "yours: give it to other commands as STRIDE_TOKEN", "WORKFLOW"
	if d.ownRedis {
		data = "in " + devPath("redis") + ", synced to disk at every write"
	}
	if d.ownToken {
		token = "in " + devPath(tokenFile) + ", where commands in this directory find it"
	}
	endpoints := strings.Join(slices.Sorted(maps.Keys(d.worker.Endpoints)), ", ")
	facts := [][]string{
		{"Console", link + " logs in once; `stride console` prints another"},
		{"Data", data}, {"Token", token}, {"Endpoints", cmp.Or(endpoints, "none: an http action needs --endpoint NAME=URL")},
	}
	if channels := strings.Join(slices.Sorted(maps.Keys(d.worker.Channels)), ", "); channels != "" {
		facts = append(facts, []string{"Channels", channels + "; links in mail lead to " + cmp.Or(d.worker.PublicURL, url)})
	}
	for _, p := range published {
		facts, example = append(facts, []string{"Published", fmt.Sprintf("%s, version %d", p.Name, p.Version)}), shellWord(p.Name)
	}
	tries := [][]string{{"stride start " + example + " --input JSON --wait"}, {"stride inbox"}, {"stride runs"}}
	if len(published) == 0 {
		tries = slices.Insert(tries, 0, []string{"stride publish FILE"})
	}
	d.say("Stride is running at %s. Ctrl-C stops it.", url)
	d.say("")
	d.table("  ", facts...)
	d.section("In another terminal, in this directory:", tries...)
	return emitValue(d.terminal, struct {
		URL       string             `json:"url"`
		Link      string             `json:"link"`
		Published []client.Published `json:"published"`
	}{url, link, published})
}
