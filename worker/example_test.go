package worker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/stride/stride/tasks"
	"github.com/stride/stride/worker"
)

// A worker offers its actions until the program is interrupted.
func ExampleRun() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	shout := tasks.Define[string, string]("shout")

	err := worker.Run(ctx, worker.Config{
		RedisURL: os.Getenv("STRIDE_REDIS_URL"),
		Actions: []tasks.Handler{
			shout.Handle(func(_ context.Context, text string) (string, error) { return strings.ToUpper(text), nil }),
		},
		// All workers together make at most 10 calls at a time.
		Limits:          map[string]tasks.Limit{shout.Name(): {Concurrency: 10}},
		ShutdownTimeout: 10 * time.Second,
		Ready: func() {
			fmt.Println("taking tasks")
			stop() // a real worker goes on
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("shut down")
	// Output:
	// taking tasks
	// shut down
}
