// Command hello runs one durable workflow, with an action of its own. It needs a
// Redis and a scheduler, such as those of `stride dev`.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

var greet = tasks.Define[string, string]("greet").Handle(func(_ context.Context, name string) (string, error) {
	return "Hello, " + name, nil
})

var hello = flow.New("hello").
	Node("greet", flow.Action{Action: "greet", Queue: "hello", With: "${name}", Set: flow.Values{"greeting": "${result}"}}).
	MustBuild()

func main() {
	ctx, redisURL := context.Background(), os.Getenv("STRIDE_REDIS_URL")
	go func() {
		log.Fatal(worker.Run(ctx, worker.Config{RedisURL: redisURL, Queues: map[string]int{"hello": 1}, Actions: []tasks.Handler{greet}}))
	}()
	stride := must(client.Connect(ctx, redisURL))
	must(stride.Publish(ctx, hello))
	started := must(stride.Start(ctx, "hello", flow.Values{"name": "world"}))
	run := must(stride.Result(ctx, started.ID))
	fmt.Println(run.Status, string(run.Vars["greeting"]))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
