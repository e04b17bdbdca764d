package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"sync"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/scheduler"
)

// startScheduler stands in for the scheduler that a deployment runs as a process of its own.
func startScheduler() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := scheduler.Run(ctx, scheduler.Config{RedisURL: os.Getenv("STRIDE_REDIS_URL")}); err != nil && ctx.Err() == nil {
			log.Fatal(err)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// Bob asks for leave, and his manager approves it.
func Example() {
	defer startScheduler()()
	ctx := context.Background()
	stride, err := client.Connect(ctx, os.Getenv("STRIDE_REDIS_URL"))
	if err != nil {
		log.Panic(err)
	}
	defer stride.Close()

	leave := flow.New("leave").
		Node("manager", flow.Approval{Title: "${days} days off", Assignees: []string{"user:alice"}}).
		MustBuild()
	if _, err := stride.Publish(ctx, leave); err != nil {
		log.Panic(err)
	}
	started, err := stride.Start(ctx, "leave", flow.Values{"days": 3}, client.WithStarter("bob"))
	if err != nil {
		log.Panic(err)
	}
	run, err := stride.Wait(ctx, started.ID)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(run.Status, "at", run.WaitingOn[0].Node)

	if err := stride.Approve(ctx, run.WaitingOn[0].ID, flow.Decision{Actor: flow.Actor{Name: "alice"}}); err != nil {
		log.Panic(err)
	}
	if run, err = stride.Result(ctx, run.ID); err != nil {
		log.Panic(err)
	}
	fmt.Println(run.Status)
	// Output:
	// waiting at manager
	// completed
}

func ExampleTyped() {
	defer startScheduler()()
	ctx := context.Background()
	stride, err := client.Connect(ctx, os.Getenv("STRIDE_REDIS_URL"))
	if err != nil {
		log.Panic(err)
	}
	defer stride.Close()

	type Person struct {
		Name string `json:"name"`
	}
	type Greeting struct {
		Text string `json:"text"`
	}
	definition := flow.New("greet").
		Input(flow.SchemaOf[Person]()).
		Node("done", flow.End{Output: Greeting{Text: "Hello, ${name}"}}).
		MustBuild()
	if _, err := stride.Publish(ctx, definition); err != nil {
		log.Panic(err)
	}

	greet := client.Typed[Person, Greeting](stride, "greet")
	greeting, err := greet.Run(ctx, Person{Name: "Ada"})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(greeting.Text)
	// Output: Hello, Ada
}
