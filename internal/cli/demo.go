package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/stride/stride/examples/purchase"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/jsonx"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

const (
	anyLoopbackPort = "127.0.0.1:0"
	demoPatience    = 30 * time.Second
	demoPoll        = 5 * time.Millisecond
)

type demoCommand struct {
	Serve  bool   `help:"Stay up, with sample workflows and runs to explore in the web console."`
	Listen string `placeholder:"ADDRESS" help:"With --serve, the console's address (default: a free port)."`
}

func (c *demoCommand) Run(ctx context.Context, t *terminal) error {
	d := &demo{terminal: t, logLevel: slog.LevelWarn}
	if c.Serve {
		d.logLevel = slog.LevelError // some samples fail on purpose
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return unlessInterrupted(d.withThrowawayStack(ctx, cmp.Or(c.Listen, anyLoopbackPort), (&showroom{terminal: t}).serve))
	}
	if c.Listen != "" {
		return errors.New("--listen goes with --serve")
	}
	ctx, cancel := context.WithTimeout(ctx, demoPatience)
	defer cancel()
	return d.withThrowawayStack(ctx, anyLoopbackPort, d.play)
}

func (d *demo) withThrowawayStack(ctx context.Context, listen string, use func(context.Context, *remote) error) error {
	redis := miniredis.NewMiniRedis()
	password := rand.Text()
	redis.RequireAuth(password)
	if err := redis.StartAddr(anyLoopbackPort); err != nil {
		return fmt.Errorf("start the embedded Redis: %w", err)
	}
	defer redis.Close()
	redis.ClockTTL(true)

	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return fmt.Errorf("start the stand-in for finance: %w", err)
	}
	finance := &http.Server{Handler: d.finance.Handler(), ReadHeaderTimeout: demoPatience}
	go func() { _ = finance.Serve(listener) }() // a failure shows as a missing payment
	defer finance.Close()

	redisURL := "redis://:" + password + "@" + redis.Addr()
	log := slog.New(slog.NewTextHandler(d.errors, &slog.HandlerOptions{Level: d.logLevel}))
	endpoints := map[string]tasks.Endpoint{"finance": {URL: "http://" + listener.Addr().String()}}
	return withStack(ctx,
		scheduler.Config{RedisURL: redisURL, ThrowawayRedis: true, Logger: log, Listen: listen, AdminToken: rand.Text()},
		worker.Config{RedisURL: redisURL, ThrowawayRedis: true, Logger: log, Endpoints: endpoints, Actions: sampleActions()},
		use)
}

// demo tells the story of two purchases, and checks how each ends.
type demo struct {
	*terminal
	logLevel slog.Level
	api      *remote
	finance  purchase.Finance
	runs     []json.RawMessage
}

func (d *demo) play(ctx context.Context, api *remote) error {
	d.api = api
	workflow, err := flow.Parse(purchase.Definition)
	if err != nil {
		return err
	}
	if _, err := publish(ctx, api, workflow); err != nil {
		return err
	}
	d.say("Stride is running here: a scheduler, a worker and a throwaway Redis.")
	d.say("Its workflow pays up to 5000 at once, and asks a manager about anything more.")
	if err := d.buy(ctx, "keyboard", "120.50", "system"); err != nil {
		return err
	}
	if err := d.buy(ctx, "server", "9000", "alice"); err != nil {
		return err
	}
	d.conclude()
	return emitValue(d.terminal, struct {
		Runs     []json.RawMessage  `json:"runs"`
		Payments []purchase.Payment `json:"payments"`
	}{d.runs, d.finance.Payments()})
}

func (d *demo) buy(ctx context.Context, item string, amount json.Number, approver string) error {
	d.say("")
	d.say("Bob buys a %s for %s.", item, amount)
	request := startRequest{Workflow: "purchase", ID: item, Input: fmt.Appendf(nil, `{"amount":%s}`, amount)}
	if _, err := post[flow.Run](ctx, d.api.as("bob"), route(nil, "runs"), request); err != nil {
		return err
	}
	if err := d.follow(ctx, item); err != nil {
		return fmt.Errorf("run %s: %w", item, err)
	}
	run, err := get[flow.Run](ctx, d.api, route(nil, "runs", item))
	if err != nil {
		return err
	}
	d.runs = append(d.runs, run.raw)
	return checkPurchase(&run.value, amount, approver, d.finance.Payments(), len(d.runs))
}

// checkPurchase requires that the nth purchase made the nth and last payment.
func checkPurchase(run *flow.Run, amount json.Number, approver string, payments []purchase.Payment, n int) error {
	if run.Status != flow.Completed || jsonx.Text(run.Vars["approved_by"]) != approver {
		return fmt.Errorf("run %s should have completed, approved by %s, but is %s with %s", run.ID, approver, run.Status, jsonx.Object(run.Vars))
	}
	if len(payments) != n || payments[n-1].Amount != amount || payments[n-1].ID != jsonx.Text(run.Vars["payment_id"]) {
		return fmt.Errorf("run %s should have paid %s once, but finance has %v", run.ID, amount, payments)
	}
	return nil
}

// follow prints a run's supersteps until it ends, and plays the manager.
func (d *demo) follow(ctx context.Context, run string) error {
	poll := time.NewTicker(demoPoll)
	defer poll.Stop()
	for seen := 0; ; {
		events, err := eventsAfter[flow.Event](ctx, d.api, run, seen)
		if err != nil {
			return err
		}
		for _, e := range events {
			if err := d.narrate(ctx, &e); err != nil || e.Type == flow.RunEnded {
				return err
			}
			seen = e.Seq
		}
		if _, err := receive(ctx, poll.C); err != nil {
			return err
		}
	}
}

func (d *demo) narrate(ctx context.Context, e *flow.Event) error {
	details := describeEvent(e)
	switch e.Type {
	case flow.NodeCompleted, flow.ApprovalRequested, flow.ApprovalDecided, flow.RunEnded:
		if details != "" {
			d.say("  superstep %d  %-12s  %s", e.Superstep, e.Node, details)
		}
	case flow.NodeFailed, flow.IncidentRaised:
		return fmt.Errorf("node %s: %s", e.Node, safe(details))
	}
	if e.Type != flow.ApprovalRequested {
		return nil
	}
	d.say("")
	d.say("The run is parked in Redis, and could wait for weeks. Alice decides through the API.")
	_, err := decide(ctx, d.api.as("alice", "managers"), e.ID, flow.Approve, decision{acting: acting{Comment: "within budget"}})
	return err
}

func (d *demo) conclude() {
	rows := [][]string{{"PAYMENT", "AMOUNT", "IDEMPOTENCY KEY"}}
	for _, p := range d.finance.Payments() {
		rows = append(rows, []string{p.ID, p.Amount.String(), p.IdempotencyKey})
	}
	d.section("Finance was called over HTTP. A retry sends the same key, so nothing is paid twice.", rows...)
	d.section("Next, be Bob and Alice yourself, with runs that outlive a restart:",
		[]string{"examples/purchase/purchase.yaml", "the workflow that you just saw"},
		[]string{"examples/purchase/README.md", "the same purchase, by hand"},
		[]string{"go run ./cmd/stride demo --serve", "the web console, with sample runs"},
		[]string{"go run ./cmd/stride dev", "Stride on a real Redis, with data in ./.stride"})
}
