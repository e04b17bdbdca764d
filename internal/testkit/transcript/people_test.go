package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stride/stride/flow"
	"github.com/stride/stride/internal/testkit/redistest"
	"github.com/stride/stride/worker"
)

// sentence is the rest of a command by a person:
//
//	[TARGET] as NAME [of GROUP] [role admin] [to WHOM] [for WHOM] [at POSITION] [seat N] [with JSON][: COMMENT]
//
// The JSON has no spaces.
type sentence struct {
	flow.Decision
	target string
}

func readSentence(text string) (s sentence) {
	text, s.Comment, _ = strings.Cut(text, ": ")
	words, parts := strings.Fields(text), map[string]string{}
	if len(words)%2 == 1 {
		s.target, words = words[0], words[1:]
	}
	for i := 0; i < len(words); i += 2 {
		parts[words[i]] = words[i+1]
	}
	s.Actor = flow.Actor{Name: parts["as"], Groups: strings.Fields(parts["of"]), Admin: parts["role"] == "admin"}
	s.To, s.For, s.Position, s.Data = parts["to"], parts["for"], flow.Position(parts["at"]), json.RawMessage(parts["with"])
	s.Seat, _ = strconv.Atoi(parts["seat"])
	return s
}

// decide takes NODE[#VISIT] for a target. With no visit, the node's latest
// approval is meant.
func (p *player) decide(verdict flow.Verdict, s sentence) error {
	node, number, _ := strings.Cut(s.target, "#")
	visit := len(p.approvals[node])
	_, _ = fmt.Sscan(number, &visit)
	if verdict == flow.Return {
		s.Node, s.To = s.To, ""
	}
	return p.run.decide(p.approvals[node][visit-1], verdict, s.Decision)
}

// proxy lasts an hour from now or, with a comment, from after that duration. On
// Redis it holds for every transcript, so its people appear in no other.
func (p *player) proxy(s sentence) error {
	delay, err := time.ParseDuration(cmp.Or(s.Comment, "-1m"))
	if err != nil {
		return err
	}
	from := time.Now().Add(delay)
	return p.run.setProxy(flow.Proxy{Person: s.target, To: s.To, From: from, Until: from.Add(time.Hour)})
}

// channels are `hook`, which takes everything, and `broken`, which refuses it.
func channels(t *testing.T) map[string]worker.Channel {
	all := map[string]worker.Channel{}
	for name, status := range map[string]int{"hook": http.StatusOK, "broken": http.StatusGone} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		all[name] = worker.Channel{URL: server.URL, Secret: "a secret of the transcripts' own"}
	}
	return all
}

// allTold reports whether every notification has been sent or given up.
func allTold(events []flow.Event) bool {
	unsent := 0
	for _, e := range events {
		switch {
		case e.Type == flow.NotificationQueued:
			unsent++
		case e.Type == flow.NotificationSent, e.Type == flow.NotificationFailed && e.Due == nil:
			unsent--
		}
	}
	return unsent == 0
}

// climbsSoon reports whether an approval has a rung that a transcript waits for.
func climbsSoon(task flow.ApprovalTask) bool {
	return len(task.Escalations) > 0 && task.Escalations[0].At.Sub(task.RequestedAt) < time.Minute
}

// settle also waits for the notifications, and for rungs that are near.
func (p *player) settle() (run flow.Run, events []flow.Event) {
	redistest.Eventually(p.t, "everyone has been told", func() bool {
		run, events = p.run.settle()
		climbing := slices.ContainsFunc(run.WaitingOn, func(wait flow.Wait) bool {
			return wait.Kind == flow.WaitApproval && climbsSoon(p.run.approval(wait.ID))
		})
		again, _ := p.run.settle() // so that all of the above were read at one seq
		return !climbing && allTold(events) && again.Seq == run.Seq
	})
	return run, events
}
