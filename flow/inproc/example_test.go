package inproc_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/tasks"
)

type brief struct {
	Topic string `json:"topic"`
}

var write = tasks.Define[brief, string]("write")

var post = flow.New("post").
	Node("write", flow.Action{
		Action: write.Name(), With: flow.Values{"topic": "${topic}"},
		Set: flow.Values{"text": "${result}"}, Next: flow.To("review"),
	}).
	Node("review", flow.Approval{Title: "Publish '${text}'?", Assignees: []string{"user:ann"}}).
	MustBuild()

var writer = write.Handle(func(ctx context.Context, b brief) (string, error) {
	words := []string{"All", "about", b.Topic}
	for _, word := range words {
		if err := tasks.Emit(ctx, word); err != nil {
			return "", err
		}
	}
	return strings.Join(words, " "), nil
})

func Example() {
	ctx := context.Background()
	workflow, err := inproc.Bind(post, inproc.Config{Actions: []tasks.Handler{writer}})
	check(err)
	run, err := inproc.Default.Run(ctx, workflow, brief{Topic: "owls"})
	check(err)
	for _, request := range run.Requests() {
		fmt.Println(request.Approval.Title)
		check(run.Approve(ctx, request.ID, flow.Decision{Actor: flow.Actor{Name: "ann"}}))
	}
	fmt.Println(run.State().Status)
	// Output:
	// Publish 'All about owls'?
	// completed
}

func ExampleRun_WatchStream() {
	ctx := context.Background()
	workflow := must(inproc.Bind(post, inproc.Config{Actions: []tasks.Handler{writer}}))
	run, err := inproc.OffThread.RunStreaming(ctx, workflow, brief{Topic: "owls"})
	check(err)
	for event, err := range run.WatchStream(ctx) {
		check(err)
		switch event.Type {
		case flow.Output:
			fmt.Printf("token %s\n", event.Value)
		case flow.ApprovalRequested:
			check(run.Reject(ctx, event.ID, flow.Decision{Actor: flow.Actor{Name: "ann"}}))
		}
	}
	fmt.Println(run.State().Message)
	// Output:
	// token "All"
	// token "about"
	// token "owls"
	// rejected by ann
}

func ExampleRun_WatchUntilWait() {
	ctx := context.Background()
	workflow := must(inproc.Bind(post, inproc.Config{Actions: []tasks.Handler{writer}}))
	run := must(inproc.Lockstep.RunStreaming(ctx, workflow, brief{Topic: "owls"}))
	defer run.Close()
	for event, err := range run.WatchUntilWait(ctx) {
		if check(err); event.Node != "" && event.Type != flow.Output {
			fmt.Println(event.Superstep, event.Type, event.Node)
		}
	}
	// Output:
	// 1 node.started write
	// 1 node.completed write
	// 2 node.started review
	// 2 approval.requested review
}

func ExampleMode_Resume() {
	ctx := context.Background()
	workflow := must(inproc.Bind(post, inproc.Config{Actions: []tasks.Handler{writer}}))
	run := must(inproc.Default.Run(ctx, workflow, brief{Topic: "owls"}))

	run.Close()
	saved, err := run.Save()
	check(err)
	run, err = inproc.Default.Resume(ctx, workflow, saved)
	check(err)

	fmt.Println(run.Requests()[0].Approval.Title)
	// Output: Publish 'All about owls'?
}

// diary is not safe for concurrent use.
type diary struct{ topics []string }

func (d *diary) Call(_ context.Context, b brief) (string, error) {
	d.topics = append(d.topics, b.Topic)
	return strings.Join(d.topics, ", "), nil
}

func Example_statefulActions() {
	for _, handler := range []tasks.Handler{
		write.HandleWith(&diary{}),
		write.HandlePerRun(func() tasks.Object[brief, string] { return &diary{} }),
	} {
		workflow := must(inproc.Bind(post, inproc.Config{Actions: []tasks.Handler{handler}}))
		if run, err := inproc.Concurrent.Run(context.Background(), workflow, brief{Topic: "owls"}); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(run.State().Status)
		}
	}
	// Output:
	// invalid start: action "write" holds state, so concurrent runs cannot share it: embed tasks.Shareable in its object if that is safe, or bind it with HandlePerRun
	// waiting
}
