package inproc_test

import (
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
)

func TestWithdrawalThroughAChildGivesTheChildsRefusal(t *testing.T) {
	w := bind(t, inproc.Config{},
		`{name: order, start: review, nodes: {review: {type: workflow, workflow: signing}}}`,
		`{name: signing, start: sign, nodes: {sign: {type: approval, assignees: ["user:ann"]}}}`)
	run := must(inproc.OffThread.Run(t.Context(), w, nil, inproc.WithStarter("sam")))
	defer run.Close()
	how := inproc.Withdrawing{Actor: flow.Actor{Name: "sam"}, Comment: strings.Repeat("x", 1<<20)}
	requireError(t, run.Withdraw(t.Context(), how), flow.ErrTooLarge, "comment")
	how.Comment = "not needed"
	check(run.Withdraw(t.Context(), how))
	requireStatus(t, run, flow.Cancelled)
}
