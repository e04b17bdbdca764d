package main

import (
	"strings"
	"testing"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/flow/inproc"
	"github.com/stride/stride/internal/testkit/stridetest"
)

var texts = []string{"To be, or not to be", "", "Be quick.\r\nÊtre"}

const want = `{"be":3,"not":1,"or":1,"quick":1,"to":2,"être":1}`

func TestInEveryMode(t *testing.T) {
	for _, mode := range []inproc.Mode{inproc.OffThread, inproc.Lockstep, inproc.Concurrent} {
		var out strings.Builder
		if err := run(t.Context(), mode, texts, &out); err != nil || out.String() != want+"\n" {
			t.Errorf("%s: %s, %v", mode, &out, err)
		}
	}
}

func TestOnRedis(t *testing.T) {
	fleet := stridetest.Running(t, actions...)
	id := fleet.Begin(fleet.Define(string(definition)), map[string][]string{"texts": texts})
	if got := fleet.Require(id, flow.Completed).Output; string(got) != want {
		t.Errorf("got %s", got)
	}
}
