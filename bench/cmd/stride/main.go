// Command stride measures Stride with default settings, history and metrics on.
// As with the other peers, client, scheduler and worker share the driver's
// process; they talk only through Redis.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/stride/stride/bench/bench"
	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/scheduler"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

var (
	addr    = flag.String("addr", "127.0.0.1:17379", "Redis address")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
	sampled = flag.Float64("trace", 0, "the share of runs to trace, from 0 to 1")
)

const patience = time.Minute

func action(name string, fn bench.Step) tasks.Handler {
	return tasks.Define[bench.Value, bench.Value](name).Handle(fn)
}

// output is the committed output of a completed run.
func output(run flow.Run) (out bench.Value, _ error) {
	if run.Status != flow.Completed {
		return out, fmt.Errorf("the run is %s: %v", run.Status, run.Incidents)
	}
	return out, json.Unmarshal(run.Output, &out)
}

func main() {
	flag.Parse()
	if *profile != "" {
		file, err := os.Create(*profile)
		bench.Check(err)
		bench.Check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	ctx, url := context.Background(), "redis://"+*addr
	defer observe(ctx, *sampled)()
	go func() { bench.Check(scheduler.Run(ctx, scheduler.Config{RedisURL: url})) }()
	go func() {
		bench.Check(worker.Run(ctx, worker.Config{RedisURL: url, Actions: []tasks.Handler{
			action("auto_approve", bench.AutoApprove), action("add_one", bench.AddOne), action("record", bench.Record),
		}}))
	}()
	c, err := client.Connect(ctx, url)
	bench.Check(err)
	for _, workflow := range []*flow.Builder{purchase(), purchaseNodes(), chain(), fanout(), approval()} {
		_, err := c.Publish(ctx, workflow.MustBuild())
		bench.Check(err)
	}

	var parked sync.Map // run ID -> *flow.Run
	bench.Measure(bench.Peer{
		InFlight: map[string]int{bench.Purchase: 256, bench.PurchaseNodes: 256, bench.Chain: 256, bench.Fanout: 16, bench.Approval: 1024},
		Start: func(ctx context.Context, workload, id string, in bench.Value) (bench.Wait, error) {
			started, err := c.Start(ctx, workload, in, client.WithID(id), client.WithWait(patience))
			if err != nil || started.Status != flow.Waiting {
				return func() (bench.Value, error) { return output(started.Run) }, err
			}
			parked.Store(id, &started.Run)
			bench.Parked(id)
			return func() (bench.Value, error) { return output(started.Run) }, nil
		},
		Signal: func(ctx context.Context, id string, payload bench.Value) (err error) {
			found, _ := parked.LoadAndDelete(id)
			run := found.(*flow.Run)
			*run, err = c.DecideAndWait(ctx, run.WaitingOn[0].ID, flow.Approve, flow.Decision{Actor: flow.Actor{Name: "manager"}, Data: payload})
			return err
		},
	})
}
