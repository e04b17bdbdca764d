package client_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stride/stride/client"
	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestATypedWorkflowSaysWhyThereIsNoOutput(t *testing.T) {
	t.Parallel()
	ctx, stride := t.Context(), stridetest.Running(t).Client
	stridetest.Must(stride.Publish(ctx, flow.New("double").
		Start(flow.If("n > 0", "done", "refuse")).
		Node("done", flow.End{Output: "${n * 2}"}).
		Node("refuse", flow.End{Status: flow.Rejected, Message: "too small"}).
		MustBuild()))(t)
	type input map[string]int
	double := client.Typed[input, int](stride, "double")

	if got, err := double.Run(ctx, input{"n": 2}, client.WithID("two")); got != 4 || err != nil {
		t.Errorf("got %d, %v; want 4", got, err)
	}
	_, err := double.Run(ctx, input{"n": 0}, client.WithID("zero"))
	if ended, ok := errors.AsType[*client.RunError](err); !ok || ended.Run.Status != flow.Rejected || err.Error() != `run "zero" ended as rejected: too small` {
		t.Errorf("a rejected run gave %v", err)
	}
	if _, err := double.Result(ctx, "absent"); !errors.Is(err, flow.ErrNotFound) {
		t.Errorf("an unknown run gave %v", err)
	}
	if _, err := client.Typed[input, int](stride, "other").Result(ctx, "two"); !errors.Is(err, flow.ErrInvalid) {
		t.Errorf("a run of another workflow gave %v", err)
	}
	if _, err := client.Typed[input, string](stride, "double").Result(ctx, "two"); !strings.Contains(fmt.Sprint(err), `output of run "two"`) {
		t.Errorf("an output of another type gave %v", err)
	}
}
