package doctor_test

import (
	"testing"

	"github.com/stride/stride/internal/definition/graph"
	"github.com/stride/stride/internal/store"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestAWorkflowThatOnlyAnEarlierReleaseWouldPublishIsNamed(t *testing.T) {
	p := newPatient(t)
	g, problems := graph.Load("often", []byte(`{name: often, schedule: {cron: "0/15 * * * ? *"}, start: done, nodes: {done: {type: end}}}`))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	s := stridetest.Must(store.Open(t.Context(), p.URL()))(t)
	defer s.Close()
	stridetest.Must(s.Definitions.Publish(t.Context(), g))(t)
	p.want("fail processes: no scheduler", `warn workflows: workflow "often"…cron…publish it again`)
}
