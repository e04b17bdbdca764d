package main

import (
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/internal/testkit/stridetest"
)

func TestCriticCannotKeepADraftFromTheEditor(t *testing.T) {
	workflow := stridetest.Must(flow.Parse(definition))(t)
	writing := flowtest.Start(t, workflow, map[string]string{"topic": "retries"},
		flowtest.Handlers(actions...), flowtest.Node("critique").Returns("more"))
	writing.RequireWaiting("editor")
	if drafts := len(writing.Calls(flowtest.Node("write"))); drafts != 6 {
		t.Errorf("%d drafts, want 6", drafts)
	}
	writing.Reject("editor", flowtest.As("erin", "editors"))
	writing.RequireStatus(flow.Rejected)
}
