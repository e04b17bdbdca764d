package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/flowtest"
	"github.com/stride/stride/internal/stridetest"
)

func TestReadmeShowsARealExchange(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), "retries", strings.NewReader("jitter\nyes\n"), &out); err != nil {
		t.Fatal(err)
	}
	readme := stridetest.Must(os.ReadFile("README.md"))(t)
	if !strings.Contains(string(readme), "./examples/writer retries\n"+out.String()+"```") {
		t.Errorf("the README should show:\n%s", &out)
	}
}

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
