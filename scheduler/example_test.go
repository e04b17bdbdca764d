package scheduler_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/stride/stride/scheduler"
)

// A scheduler moves runs on and serves the HTTP API until the program is interrupted.
func ExampleRun() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)

	err := scheduler.Run(ctx, scheduler.Config{
		RedisURL:   os.Getenv("STRIDE_REDIS_URL"),
		Listen:     "127.0.0.1:0", // any free port; Ready is given the address
		AdminToken: rand.Text(),   // a real one comes from where secrets are kept
		Ready: func(string) {
			fmt.Println("serving")
			stop() // a real scheduler goes on
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("shut down")
	// Output:
	// serving
	// shut down
}
