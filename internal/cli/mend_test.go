//go:build unix

package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/internal/testkit/stridetest"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

func TestThreeThousandRunsAreMendedAndNoPaymentRepeats(t *testing.T) {
	const runs = 3000
	const source = `{name: order, start: pay, nodes: {pay: {type: action, action: pay, queue: bank, with: "${n}", set: {receipt: "${result.%s}"}}}}`
	var paid sync.Map
	redis := redistest.Start(t)
	api, _ := startStackOn(t, redis.URL())
	bank, stop := context.WithCancel(t.Context())
	var working errgroup.Group
	defer func() { stop(); must(t, working.Wait()) }()
	working.Go(func() error {
		pay := tasks.Define[int, map[string]int]("pay").Handle(func(_ context.Context, n int) (map[string]int, error) {
			if _, again := paid.LoadOrStore(n, true); again {
				t.Errorf("order %d was paid again", n)
			}
			return map[string]int{"id": n}, nil
		})
		return worker.Run(bank, worker.Config{RedisURL: redis.URL(), Queues: map[string]int{"bank": 1}, Actions: []tasks.Handler{pay}})
	})
	stride := func(args ...string) string {
		var out strings.Builder
		if code := Main(t.Context(), append(args, "--url", api.base, "--token", api.token), nil, &out, &out); code != 0 {
			t.Fatalf("%v: exit code %d: %s", args, code, &out)
		}
		return out.String()
	}
	publish := func(field string) {
		file := filepath.Join(t.TempDir(), "order.yaml")
		must(t, os.WriteFile(file, fmt.Appendf(nil, source, field), 0o600))
		stride("publish", file)
	}
	publish("typo")
	c := stridetest.Must(client.Connect(t.Context(), redis.URL()))(t)
	defer c.Close()
	each := func(do func(n int, id string) error) {
		var calls errgroup.Group
		calls.SetLimit(32)
		for n := range runs {
			calls.Go(func() error { return do(n, fmt.Sprint("order", n)) })
		}
		must(t, calls.Wait())
	}
	each(func(n int, id string) error {
		_, err := c.Start(t.Context(), "order", map[string]int{"n": n}, client.WithID(id))
		return err
	})
	redistest.Eventually(t, "all to be blocked", func() bool { return strings.Contains(stride("incidents"), "\n3000 ") })

	publish("id")
	if out := stride("retry", "--workflow", "order", "--version", "current", "--rate", "10000"); !strings.Contains(out, "3000 of 3000 runs acted on") {
		t.Fatal(out)
	}
	each(func(n int, id string) error {
		run, err := c.Run(t.Context(), id)
		if err == nil && (run.Status != flow.Completed || string(run.Vars["receipt"]) != fmt.Sprint(n)) {
			err = fmt.Errorf("%+v", run)
		}
		return err
	})
}
